"""What the arms of an experiment are called, so that no difference between them goes unsaid."""

from collections.abc import Sequence
from functools import cached_property

from tdtui.base.option import shown
from tdtui.experiments import labels
from tdtui.experiments.trials import Arm
from tdtui.learning.settings import OPTIONS


class Naming:
    def __init__(self, arms: Sequence[Arm]) -> None:
        self.arms, settings = arms, [arm.settings for arm in arms]
        self.one_method = len({each.method for each in settings}) == 1
        self.varied = [*(name for name in labels.telling(settings) if name not in arms[0].point), *arms[0].point]
        """What the labels name: the sweeps, and the settings that differ but for their decays."""
        unlabelled = [name for name in labels.differing(settings) if name not in self.varied]
        self.labels = {arm: self.label(arm, self.varied) for arm in arms}
        self.others = {arm: " ".join(self.words(arm, unlabelled)) for arm in arms}
        """The settings in which an arm differs from some other, and that its label leaves out."""
        self.distinct = {*{(self.labels[arm], self.others[arm]): arm for arm in reversed(arms)}.values()}
        """A method that has no use for a swept setting is here once."""

    def words(self, arm: Arm, names: Sequence[str]) -> list[str]:
        """A swept value is always said, unless the method has no use for it."""
        settings, point = arm.settings, arm.point
        swept = [name for name in names if name in point and (name not in OPTIONS or name in settings.names())]
        said = [f"{labels.symbol(name) if name in OPTIONS else name}={shown(point[name])}" for name in swept]
        return [*labels.words(settings, (name for name in names if name not in point)), *said]

    def label(self, arm: Arm, names: Sequence[str]) -> str:
        return labels.label(arm.settings, self.words(arm, names), self.one_method)

    def of_group(self, arms: Sequence[Arm], swept: str) -> str:
        """The label of arms that make one curve of a sweep."""
        alike = [name for name in self.varied if len({(*self.words(arm, [name]),) for arm in arms}) == 1]
        return self.label(arms[0], [name for name in alike if name != swept])

    @cached_property
    def shared(self) -> str:
        """The settings that every arm has alike."""
        said = [self.words(arm, [name for name in OPTIONS if name not in labels.LENGTHS]) for arm in self.arms]
        return ", ".join(word for word in said[0] if all(word in each for each in said))

    def differences(self, arms: Sequence[Arm]) -> list[str]:
        """A line for each set of `others`, under the name of its method where that is enough."""
        by_method: dict[str, set[str]] = {}
        for arm in arms:
            by_method.setdefault(arm.settings.method, set()).add(self.others[arm])
        names = [
            arm.settings.algorithm.title if len(by_method[arm.settings.method]) == 1 else self.labels[arm]
            for arm in arms
        ]
        lines = (
            f"{name} also has {self.others[arm]}." for name, arm in zip(names, arms, strict=True) if self.others[arm]
        )
        return list(dict.fromkeys(lines))
