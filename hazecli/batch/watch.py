"""A run that does not end: it restores the files in some folders, and then each that arrives."""

import os
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from hazecli.batch.plan import find_inputs, name_folding, part_raw_twins, possible_names, problems_of
from hazecli.batch.run import Batch
from hazecli.errors import UsageError
from hazecli.inputs.arrivals import Arrivals
from hazecli.inputs.scan import Input, Listing, Scan, check_output


def listing_of(files: list[Path], roots: list[Path]) -> Listing:
    """Shows a scan of `roots` only these files, which are real paths, and the folders that lead to them."""
    entries: dict[Path, set[Path]] = defaultdict(set)
    for root in roots:
        real = root.resolve()
        for file in (file for file in files if file.is_relative_to(real) and os.path.lexists(file)):
            path = root
            for part in file.relative_to(real).parts:
                entries[path].add(path := path / part)
    return lambda folder: entries[folder]


class Watch(Batch):
    """As `Batch`, for folders. Iterating waits for more files until the caller stops.

    An input whose output would collide with another's, or replace an input, fails alone.
    """

    def plan(self) -> Scan:
        options, output = self.options, self.options.output.resolve()
        if wrong := [path for path in self.paths if not os.path.isdir(path)]:
            raise UsageError(f"--watch follows folders, and {wrong[0]} is none")
        if options.output_name:
            raise UsageError(f"--watch writes to a folder, and {options.output_name} would be one file")
        if options.report:
            raise UsageError("a report is written when a run ends, and --watch does not end")
        check_output(self.paths, options.output)
        if options.recursive and any(path.resolve().is_relative_to(output) for path in self.paths):
            raise UsageError(f"the output folder {options.output} holds a watched folder: choose another with -o")
        self.fold = name_folding(options.output)
        self.claims: dict[str, set[Input]] = defaultdict(set)  # a name in the output folder: who writes or is it
        return Scan()

    def rounds(self) -> Generator[list[Input]]:
        with Arrivals(self.paths, self.options.recursive) as arrivals:
            yield []  # an output folder that cannot be written shows at once
            self.add_present(arrivals)
            while True:
                arrived = arrivals.wait()
                if any(root.resolve() in arrived for root in self.paths):
                    self.add_present(arrivals)
                elif inputs := self.checked(find_inputs(self.paths, self.options, listing_of(arrived, self.paths))):
                    yield inputs

    def add_present(self, arrivals: Arrivals) -> None:
        """The files that are there now wait like new ones, since some may be incomplete."""
        present = find_inputs(self.paths, self.options)
        self.scan.passed_over = present.passed_over
        for path in (*(path for item in present.inputs for path in item.paths), *present.excluded):
            root = next(root for root in self.paths if path.is_relative_to(root))
            arrivals.add(root.resolve() / path.relative_to(root))

    def names_of(self, item: Input) -> Iterator[str]:
        yield from map(self.fold, possible_names(item, self.options.kind, self.options))
        output = self.options.output.resolve()
        for path in (Path(os.path.realpath(path)) for path in item.paths):
            if path.is_relative_to(output):
                yield self.fold(str(path.relative_to(output)))

    def has_files(self, item: Input) -> bool:
        """Whether the input or one of its outputs is still there."""
        outputs = (self.options.output / name for name in possible_names(item, self.options.kind, self.options))
        return any(map(os.path.lexists, (*item.paths, *outputs)))

    def checked(self, found: Scan) -> list[Input]:
        """The new inputs, planned together with those earlier ones that share a name with them."""
        new = {item.path for item in found.inputs}
        rivals = {rival for item in found.inputs for name in self.names_of(item) for rival in self.claims.get(name, ())}
        earlier = [rival for rival in rivals if rival.path not in new and self.has_files(rival)]
        inputs = part_raw_twins(found.inputs + earlier, self.options)[: len(found.inputs)]
        together = Scan(inputs + earlier, excluded=found.excluded)
        problems = {item: text for text, items in problems_of(together, self.options) for item in items}
        inputs = [replace(item, problem=problems[item]) if item in problems else item for item in inputs]
        excluded = [Input(path, path.name, problem="excluded") for path in found.excluded]
        for item in inputs + excluded:
            for name in self.names_of(item):
                self.claims[name].add(item)
        return inputs
