"""What a camera adds: the noise N of Eq. 1, rounding and compression."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import from_planes
from hazecli.training.randoms import Range, chance, log_uniform, normal_noise

WHITE_NOISE = Range(0.01, 0.09)  # its deviation, with white at 1
WHITE_NOISE_LEFT = Range(0.06, 0.4, log=True)  # share of it that a thumbnail has
COARSENESS = Range(1, 2.6)  # pixels over which noise is alike
READ_SHARE = Range(0.1, 1)  # of the noise's power at mid grey
WEB_QUALITY, WEB_SHARE = Range(40, 80), 0.12  # of JPEGs


class Camera:
    """From the sensor to the finished photo. Blurs are Gaussian deviations in pixels."""

    red_gain, blue_gain = Range(1.5, 2.6), Range(1.3, 2.6)  # the white balance
    read_noise = Range(0.001, 0.05, log=True)  # the light, with white at 1, whose shot noise is as strong
    matrix_saturation = Range(0.2, 0.9)  # chroma that the colour matrix adds, as a share
    toe, shoulder = Range(0.05, 0.3, log=True), Range(0, 0.9)  # how the tone curve flattens at black and at white
    chroma_blur, luma_blur = Range(0.7, 4, log=True), Range(0.5, 1.6, log=True)
    chroma_left = Range(0, 1)  # exponent of the blur, by which what it leaves is made stronger again
    luma_smoothing = Range(0.3, 1)  # share of the blurred luma in the result
    edge_noise = Range(0, 1.2)  # share by which more noise is left at edges
    sharpening, sharpening_radius = Range(0.3, 1.5), Range(0.7, 1.6)  # of an unsharp mask
    chroma_gain = Range(0.4, 1.2, log=True)
    deviation = Range(0.004, 0.05, log=True)  # of the noise in the end, with white at 1


def with_white_noise(rng: Generator, signal: np.ndarray, left: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """`signal` under strong, even noise, as from a small sensor; and the same as a larger photo looks when reduced.

    Reducing averages the noise away, but not the lift of the shadows that comes from clipping it at black.
    """
    deviation = WHITE_NOISE(rng)
    noisy = (signal + deviation * normal_noise(rng, signal.shape)).clip(0, 1)
    softness = deviation / 1.73  # this softplus is close to the mean of a clipped Gaussian
    expected = signal + softness * np.log(1 + np.exp(np.maximum(-signal / softness, -20)))
    return noisy, expected + (WHITE_NOISE_LEFT(rng) if left is None else left) * (noisy - expected)


def sensor_noise(rng: Generator, signal: np.ndarray, most: float) -> np.ndarray:
    """Shot and read noise of up to `most` at mid grey, often coarse and partly grey, as after a camera's processing."""
    _, height, width = signal.shape
    coarseness = COARSENESS(rng) if chance(rng, 0.6) else 1
    noise = normal_noise(rng, (3, int(height / coarseness) + 1, int(width / coarseness) + 1))
    grey = rng.random()
    noise = (1 - grey) * noise + 1.2 * grey * noise[1]
    if coarseness == 1:
        noise = noise[:, :height, :width]
    else:
        noise = np.stack([cv2.resize(plane, (width, height), interpolation=cv2.INTER_CUBIC) for plane in noise])
    read = READ_SHARE(rng)
    return log_uniform(rng, most / 20, most) * np.sqrt(read + 2 * (1 - read) * signal.clip(0, 0.5)) * noise


def blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
    return np.stack([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in planes])


def demosaiced_noise(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """(3, H, W): white noise of deviation 1 on a Bayer sensor, after interpolation."""
    mosaic = (normal_noise(rng, shape) * 4096 + 32768).astype(np.uint16)
    planes = (cv2.demosaicing(mosaic, cv2.COLOR_BayerBG2RGB_EA).transpose(2, 0, 1) - np.float32(32768)) / 4096
    shared = rng.random()  # better methods take the finest detail of all colours from every pixel
    finest = (mosaic - cv2.blur(mosaic, (3, 3)).astype(np.float32)) / 4096
    return (1 - shared) * planes + shared * (blurred(planes, 0.8) + 0.7 * finest)


def camera_noise(rng: Generator, signal: np.ndarray) -> np.ndarray:
    """Shot and read noise for `signal` (3, H, W), after white balance, a colour matrix, gamma and noise reduction."""
    linear = np.square(signal)
    balance = np.array([Camera.red_gain(rng), 1, Camera.blue_gain(rng)], np.float32)[:, None, None]
    unmixed = 0.6 * linear + 0.4 * linear.mean(0)
    raw = demosaiced_noise(rng, signal.shape[1:]) * np.sqrt(unmixed * balance + Camera.read_noise(rng) * balance**2)
    raw += Camera.matrix_saturation(rng) * (raw - raw.mean(0))
    noise = raw / (signal + Camera.toe(rng)) * (1 - Camera.shoulder(rng) * linear)
    luma = 0.3 * noise[:1] + 0.59 * noise[1:2] + 0.11 * noise[2:]
    chroma = noise - luma
    if chance(rng, 0.75):  # a camera's own noise reduction leaves the coarse part, and most of it at edges
        sigma = Camera.chroma_blur(rng)
        chroma = blurred(chroma, sigma) * sigma ** Camera.chroma_left(rng)
        luma = luma + Camera.luma_smoothing(rng) * (blurred(luma, Camera.luma_blur(rng)) - luma)
        if chance(rng, 0.5):
            edges = blurred(np.abs(signal[1:2] - blurred(signal[1:2], 1.5)), 2)
            luma *= 1 + Camera.edge_noise(rng) * (edges / 0.02).clip(0, 1)
    if chance(rng, 0.5):
        luma += Camera.sharpening(rng) * (luma - blurred(luma, Camera.sharpening_radius(rng)))
    noise = luma + chroma * Camera.chroma_gain(rng)
    return noise * (Camera.deviation(rng) / (float(noise.std()) + 1e-6))


def compressed(rng: Generator, photo: np.ndarray) -> np.ndarray:
    """An 8-bit (H, W, 3) photo after JPEG, mostly at a camera's high quality."""
    quality = int(WEB_QUALITY(rng) if chance(rng, WEB_SHARE) else 99 - 35 * rng.random() ** 2)
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420 if chance(rng, 0.6) else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422
    options = (cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling)
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", photo[..., ::-1], options)[1], cv2.IMREAD_COLOR_RGB))


def record(rng: Generator, planes: np.ndarray, jpeg_share: float) -> np.ndarray:
    """The 8-bit (H, W, 3) photo that is saved, through JPEG for a share of them."""
    photo = from_planes(planes, np.uint8)
    return compressed(rng, photo) if chance(rng, jpeg_share) else photo
