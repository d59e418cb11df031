"""Random builds between and around a few known ones, so that sizes go together as they do in life."""

from typing import NamedTuple, TypeAlias

from meshcorr.synthesize.figures.dice import Dice

Sizes: TypeAlias = dict[str, float]


class Proportions(NamedTuple):
    """Known builds by name, of which the first is the template's, and how often each is drawn."""

    builds: dict[str, Sizes]
    odds: dict[str, float]

    @classmethod
    def parse(cls, table: str) -> "Proportions":
        """From a line of headings, `odds` among them, and a line for each build that starts with its name."""
        headings, *rows = (line.split() for line in table.strip().splitlines())
        builds = {name: dict(zip(headings[1:], map(float, values), strict=True)) for name, *values in rows}
        return cls(builds, {name: sizes.pop("odds") for name, sizes in builds.items()})

    def draw(self, dice: Dice) -> tuple[str, Sizes]:
        """The build that it is nearest to, and sizes that are part of the way to another and each a little off."""
        name, other = dice.pick(self.odds), dice.pick(self.odds)
        share, deviation = dice.between(0, 0.7) ** 2, dice.size(0.05, 0.2)
        return name, {
            key: (size + share * (self.builds[other][key] - size)) * dice.factor(deviation)
            for key, size in self.builds[name].items()
        }
