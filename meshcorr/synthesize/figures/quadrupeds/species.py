"""The proportions of animals, estimated by eye and only as close as a toy's."""

from meshcorr.synthesize.figures.dice import Dice
from meshcorr.synthesize.figures.proportions import Proportions, Sizes

# chest, waist, rump: half depths of the trunk. wide: its width over its depth. leg: from the elbow to the ground.
# slope: of the back, up to the shoulders. rise, droop: degrees of the neck above level, and of the head below.
# throat, skull, snout, dock, limb: radii. leaf: an ear's width over its length. cannon: the share of the leg that is
# below the wrist. paw: the foot's length in radii of the limb. crouch: how far the hind leg zigzags.
_SPECIES = Proportions.parse("""
name     odds chest waist rump wide leg slope neck rise throat skull muzzle snout droop ear leaf tail dock limb cannon paw crouch
typical     3  .28  .25  .25  .84  .62   0   .58  30  .140  .170  .26  .094  20  .21  .60  .72  .050 .060  .36  1.3  .9
cat         8  .23  .22  .21  .80  .48 -.02  .42  25  .125  .150  .12  .070  15  .15  .80  .95  .038 .048  .22  1.3 1.0
lion        9  .27  .22  .21  .75  .50   0   .47  12  .150  .160  .19  .095  15  .11  .90  .88  .030 .060  .24  1.3 1.0
dog         9  .29  .21  .21  .78  .62  .02  .52  38  .135  .150  .26  .072  12  .19  .62  .62  .040 .046  .26  1.4 1.0
hound       3  .30  .15  .19  .62  .82  .02  .60  45  .095  .115  .28  .050  12  .16  .55  .75  .024 .034  .26  1.4 1.1
dachshund   2  .22  .18  .18  .88  .22   0   .42  42  .115  .130  .23  .055  12  .22  .65  .48  .028 .046  .30  1.5  .7
wolf        7  .27  .22  .21  .75  .58   0   .50  15  .155  .155  .26  .058  15  .18  .65  .72  .062 .043  .26  1.4 1.0
horse      11  .34  .31  .31  .82  .84   0   .92  45  .120  .135  .40  .076  50  .15  .42  .78  .050 .038  .52   .8  .8
donkey      3  .33  .33  .29  .82  .70   0   .75  28  .135  .150  .38  .088  48  .28  .33  .62  .025 .039  .52   .7  .7
deer        6  .27  .25  .25  .75  .82 -.02  .72  52  .090  .115  .25  .050  22  .20  .48  .17  .040 .028  .52   .9 1.1
cow         9  .37  .38  .32  .80  .53   0   .60  12  .175  .155  .30  .095  42  .17  .55  .78  .022 .049  .50   .7  .7
bison       2  .47  .36  .28  .72  .50  .10  .55  -8  .230  .200  .26  .105  55  .12  .55  .42  .022 .052  .48   .7  .7
sheep       4  .35  .36  .33  .88  .54   0   .58  38  .135  .135  .23  .066  32  .17  .45  .20  .040 .038  .50   .7  .8
pig         4  .35  .37  .33  .86  .30   0   .40   2  .260  .220  .31  .078  25  .22  .70  .24  .020 .056  .48   .8  .6
hippo       5  .36  .40  .35  .92  .26 -.02  .48   2  .270  .215  .36  .165  18  .08  .75  .22  .036 .088  .42   .5  .4
rhino       3  .39  .40  .35  .84  .37   0   .52   0  .235  .190  .38  .115  35  .19  .48  .38  .022 .080  .45   .5  .5
elephant    5  .48  .52  .45  .84  .70  .03  .52  22  .310  .310  .24  .135  58  .50 1.25  .68  .026 .112  .36   .2  .3
giraffe     4  .44  .37  .33  .72 1.50  .24 2.00  58  .105  .140  .38  .066  25  .20  .42  .85  .024 .048  .54   .7  .6
camel       3  .37  .35  .27  .80 1.05  .02 1.12  25  .105  .125  .31  .074   8  .10  .55  .45  .030 .043  .50  1.1  .7
llama       2  .31  .29  .28  .82  .70   0  1.00  72  .115  .130  .21  .064  10  .19  .35  .20  .055 .042  .48   .8  .8
bear        4  .37  .39  .36  .88  .45   0   .50   6  .220  .200  .25  .085  20  .10 1.00  .08  .050 .100  .17  1.3  .5
rat         2  .25  .31  .32  .95  .22 -.04  .38   8  .200  .190  .28  .055  15  .17  .90 1.45  .036 .036  .25  2.2 1.4
rabbit      2  .30  .38  .42  .88  .32  .06  .42  42  .200  .220  .20  .100  25  .55  .33  .14  .090 .052  .22  2.4 1.7
weasel      1  .16  .16  .17  .95  .19 -.02  .38  25  .110  .115  .14  .055  10  .07  .95  .65  .050 .042  .25  1.6 1.0
lizard      2  .16  .18  .15 1.45  .20   0   .40   8  .125  .125  .32  .060   3  .02  .80 1.65  .120 .046  .22  2.4  .8
sauropod    2  .42  .45  .40  .85  .62   0  1.50  35  .090  .110  .16  .070  15  .02  .80 1.90  .200 .100  .32   .5  .4
tortoise    1  .32  .42  .32 1.40  .24   0   .62  22  .110  .135  .12  .090   8  .02  .80  .20  .055 .095  .28   .8  .4
""")  # noqa: E501


def proportions(dice: Dice) -> tuple[str, Sizes]:
    """The nearest species and the sizes, at times with a cartoon's large head and short, thick legs."""
    species, sizes = _SPECIES.draw(dice)
    sizes["slope"] += dice.offset(0.03)
    sizes["rise"] = min(sizes["rise"] + dice.offset(9), 80)
    sizes["droop"] += dice.offset(8)
    sizes["tail"] *= dice.size(0.15, 1.6) if dice.chance(0.2) else 1
    if dice.chance(0.16):
        head, legs, limbs = dice.size(1.1, 2.3), dice.size(0.5, 1.1), dice.size(0.9, 2)
        factors = {"skull": head, "snout": head, "ear": head, "muzzle": head**0.7, "throat": head**0.4}
        factors |= {"neck": head**0.25, "leg": legs, "limb": limbs, "dock": limbs, "crouch": dice.between(0.1, 1)}
        factors |= dict.fromkeys(("chest", "waist", "rump"), dice.size(0.95, 1.45))
        sizes = {key: size * factors.get(key, 1) for key, size in sizes.items()}
    sizes["limb"] = min(sizes["limb"], 0.16, 0.45 * sizes["leg"])
    sizes["cannon"] = min(sizes["cannon"], 0.58)
    sizes["snout"] = min(sizes["snout"], 0.85 * sizes["skull"])
    return species, sizes
