"""The proportions of people, toys and cartoons, estimated by eye."""

from meshcorr.synthesize.figures.proportions import Proportions

# hips, waist, chest: half widths. deep: the trunk's depth over its width. neck: from the shoulders up to the chin.
# throat, head, biceps, wrist, thigh, ankle: radii. arm, leg: to the wrist and the ankle. hand, foot: lengths.
PHYSIQUES = Proportions.parse("""
name    odds hips waist chest deep neck throat head  arm biceps wrist hand  leg thigh ankle foot
typical    4  .40  .35   .38  .72  .22  .150  .31  1.15  .120  .080  .48  1.55  .185  .095  .56
man       16  .35  .30   .34  .70  .22  .120  .205 1.13  .098  .056  .39  1.78  .175  .075  .54
woman     11  .39  .27   .31  .70  .23  .105  .210 1.13  .086  .049  .37  1.85  .190  .068  .50
slender   11  .33  .22   .27  .70  .24  .085  .235 1.18  .068  .043  .38  2.10  .155  .060  .50
heavy      6  .46  .47   .42  .82  .17  .155  .215 1.08  .130  .066  .38  1.60  .220  .088  .52
brute      5  .36  .37   .54  .72  .10  .190  .200 1.35  .200  .120  .55  1.40  .220  .115  .60
child      5  .35  .31   .32  .76  .18  .115  .280 1.05  .092  .060  .37  1.52  .165  .078  .52
toddler    3  .38  .38   .36  .84  .09  .150  .360  .90  .115  .080  .33  1.05  .190  .100  .44
cartoon    8  .36  .32   .32  .80  .14  .105  .450 1.10  .085  .070  .50  1.30  .135  .085  .66
chibi     22  .50  .48   .45  .85  .02  .240  .850  .92  .155  .135  .42   .72  .215  .165  .55
dwarf      4  .48  .52   .52  .80  .04  .220  .330 1.00  .175  .125  .48   .85  .230  .145  .62
teddy     24  .56  .68   .52  .82  .03  .290  .500  .68  .215  .205  .26   .72  .250  .235  .40
round      7  .70  .84   .58  .95  .00  .360  .400 1.05  .185  .130  .42   .68  .290  .135  .68
stick      2  .21  .16   .22  .80  .26  .060  .330 1.35  .050  .045  .38  1.80  .066  .050  .52
blocky     3  .40  .40   .40  .58  .04  .180  .400  .80  .165  .160  .28  1.05  .185  .180  .42
ape        2  .34  .33   .44  .82  .08  .170  .260 1.60  .130  .088  .56  1.10  .170  .085  .60
""")
LIFELIKE = ("man", "woman", "slender", "heavy")
"""The adult physiques, which alone get modelled muscles and a bust."""
