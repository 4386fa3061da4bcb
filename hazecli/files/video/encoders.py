"""Choosing an encoder, its pixel format and its options."""

import os
import struct
from dataclasses import replace

import av
import numpy as np
from av.codec import find_best_pix_fmt_of_list
from av.video.reformatter import ColorRange

from hazecli.files.video.conversion import BT709, BT2020, IDENTITY, UNSPECIFIED, Coding, has_alpha, is_rgb

QUALITY = 88
H264, H264_RGB, H265, VP9, AV1 = "libx264", "libx264rgb", "libx265", "libvpx-vp9", "libsvtav1"
Y4M_ENCODER = "wrapped_avframe"
ENCODERS = {"hevc": H265, "vp8": VP9, "vp9": VP9, "av1": AV1, "prores": "prores_ks"}
LOSSLESS = ("ffv1", "ffvhuff", "huffyuv", "png", "qtrle", "rawvideo", "utvideo")
ONLY_ENCODERS = {"yuv4mpegpipe": (Y4M_ENCODER,), "webm": (VP9, AV1), "mpegts": (H264, H264_RGB, H265)}
Y4M_FORMATS = [
    *("yuv411p", "yuva444p", "gray", "gray10le", "gray12le", "gray16le"),
    *(f"yuv{chroma}p{bits}" for chroma in (420, 422, 444) for bits in ("", "9le", "10le", "12le", "14le", "16le")),
]
WORST_CRF = {H264: 51, H264_RGB: 51, H265: 51, VP9: 63, AV1: 63}


def encoder_for(codec: str, coding: Coding, container: str, supported: set[str]) -> str:
    """The input's codec if it is worth keeping and the container holds it; H.264 otherwise."""
    h264 = H264_RGB if coding.colorspace == IDENTITY and coding.bits == 8 and codec == "h264" else H264
    wanted = codec if codec in LOSSLESS else ENCODERS.get(codec, h264)
    if wanted == VP9 and coding.bits > 8 and not has_alpha(av.VideoFormat(coding.pix_fmt)):
        wanted = AV1  # PyAV's VP9 encoder has only 8 bits
    if only := ONLY_ENCODERS.get(container):
        return wanted if wanted in only else only[0]
    return wanted if wanted in supported else h264


def coding_for(encoder: str, coding: Coding) -> Coding:
    """The input's coding, or the nearest that the encoder has. H.264 and H.265 cannot halve an odd side's chroma."""
    format = av.VideoFormat(coding.pix_fmt)
    own = "bgr24" if format.has_palette else coding.pix_fmt  # restored colours are not in the palette
    listed = [each.name for each in av.Codec(encoder, "w").video_formats or []] or [own]
    known = Y4M_FORMATS if encoder == Y4M_ENCODER else listed
    if encoder in (H264, H265) and (coding.width % 2 or coding.height % 2):
        known = [name for name in known if "444" in name or name.startswith(("gbr", "gray"))]
    if encoder == H265:  # it lists formats with alpha that its usual builds refuse
        known = [name for name in known if not name.startswith("yuva")]
    wanted = own if own in known else own.replace("yuvj", "yuv")
    best = find_best_pix_fmt_of_list(known, wanted, has_alpha(format))[0]
    assert best
    coding = replace(coding, pix_fmt=best.name)
    if is_rgb(best) != is_rgb(format):
        matrix, color_range = (IDENTITY, ColorRange.JPEG) if is_rgb(best) else (BT709, ColorRange.MPEG)
        coding = replace(coding, colorspace=matrix, color_range=int(color_range))
    if encoder == Y4M_ENCODER and coding.colorspace != BT2020:  # Y4M has no tag, so its reader goes by the size
        coding = replace(coding, colorspace=UNSPECIFIED)
    return (
        coding if coding.color_range == ColorRange.JPEG else replace(coding, pix_fmt=best.name.replace("yuvj", "yuv"))
    )


def picture_coding(image: np.ndarray) -> Coding:
    """One that every player shows, for pictures (H, W[, 3]) that are only to be looked at."""
    return Coding(image.shape[1], image.shape[0], "yuv420p", BT709, int(ColorRange.MPEG), BT709, BT709)


def hdr10_params(frame: av.VideoFrame, display_key: str, light_key: str) -> str:
    """The mastering display and the content light level, as parameters of x264 or x265, each after a colon."""
    params = ""
    if data := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        *ratios, has_primaries, has_luminance = struct.unpack_from("22i", bytes(data))  # AVMasteringDisplayMetadata
        if has_primaries and has_luminance:
            units = [50_000] * 8 + [10_000] * 2
            codes = [round(unit * ratios[2 * n] / ratios[2 * n + 1]) for n, unit in enumerate(units)]
            params += f":{display_key}=" + "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})".format(*codes)
    if data := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        params += f":{light_key}=" + "{},{}".format(*struct.unpack_from("2I", bytes(data)))
    return params


def encoder_options(encoder: str, quality: int | None, prompt: bool, first: av.VideoFrame) -> dict[str, str]:
    """A `prompt` encoder gives each frame's packet at once.

    No frames are reordered: MP4 would state a wrong length at a variable rate, AVI cannot say when they are shown,
    and x265's bytes would vary from run to run, as x264's do without `cpu-independent`.
    """
    if encoder not in WORST_CRF:
        return {}
    crf = round(WORST_CRF[encoder] * (1 - (quality or QUALITY) / 100) ** 0.5)
    options = {"crf": str(crf if encoder in (H264, H264_RGB) else max(crf, 1))}
    if encoder == VP9:
        at_once = {"deadline": "realtime", "cpu-used": "7", "lag-in-frames": "0"}
        return options | {"b": "0", "cpu-used": "4", "row-mt": "1"} | (at_once if prompt else {})
    if encoder == AV1:
        os.environ.setdefault("SVT_LOG", "1")  # it would print its settings
        return options | {"preset": "9"} | ({"svtav1-params": "pred-struct=1"} if prompt else {})
    options |= {"preset": "veryfast", "bf": "0", "a53cc": "1"} | ({"tune": "zerolatency"} if prompt else {})
    if encoder == H265:
        return options | {"x265-params": "log-level=none:bframes=0" + hdr10_params(first, "master-display", "max-cll")}
    return options | {"x264-params": "cpu-independent=1" + hdr10_params(first, "mastering-display", "cll")}
