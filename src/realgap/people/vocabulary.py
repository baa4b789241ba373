"""What the file of patterns says about itself, in the order of its sections."""

ANGLES = ("angle", "angle_spread")  # degrees in the file
CLOCKS = ("daytime", "usual")  # "14:30" in the file

HEAD = """
How people use one place, as `realgap people learn` found it. patterns.html pictures each pattern.
Edit any value, add or delete entries, and write in `note`: notes are kept when you learn again.

Metres, seconds and degrees. A party is one person alone, or one group. `seconds` and `speeds`
list a distribution's values at even steps of chance, from least to most. `hours` has a value for
each equal part of the day from midnight. `seen` and `evidence` say what a pattern rests on, and
`too_few` what was assumed for want of observations.
"""

MEANINGS = {
    "watched": """
The recordings: their `seconds`, the `step` between rows, and the `daytime` at which they began.
`present` people were in view on average; `standing` is a share of their time, `grouped` of them.
""",
    "walking": """
`speeds` (m/s) are parties' own, with room to choose. `median` is over all moving time, and
`sway` is how one person's speed varies, as a share. `crowding` is [people a square metre, m/s].
A simulation is brought to `median`, so edit that along with `speeds`.
""",
    "passing": """
Strangers. `right` is the share of head-on meetings in which both keep right, and `room` their
usual distance. Of those who come within 2 m, 1 in 20 come within `least`, and a share `brushed`
within 0.3 m.
""",
    "groups": """
`sizes` are the shares of parties of 1, 2, ... people, and `pace` is a group's speed over a lone
walker's. Members walk `spacing` apart, and stand `circle` from their middle. Of strangers who
come within 2 m of that middle, 1 in 10 come within `claimed`, and a share `crossed` pass between.
""",
    "gates": "Where people come and go: anywhere on the line between two `ends`.",
    "routes": """
Parties `per_hour` from gate to gate, `via` these points or else by the shortest way. `pace`
multiplies their speed, and `hours` their rate. `stops` has the chance of stopping at each spot.
""",
    "spots": """
Where parties stand: around `centre`, with standard deviations `spread`, for `seconds`.
`standing` people were there on average. `hours` multiplies the chance of stopping, and
`stay_hours` the stay.
""",
    "habits": """
A `thing` that is often at one place, at an `angle` anticlockwise from x, with a `size` of
[length, width], across a share `blocked` of the passage. It is there for a `share` of the time,
or as `hours` has it, for `seconds` on end, and between the `usual` times if it keeps to any.
It was `seen` so many times in so many `days`.
""",
    "links": """
What goes with what: the `chance` that `then` is there with `given`, and `otherwise`. Each names
a habit or a thing; `then` may be a spot. They are usually `apart` by so much.
""",
    "area": "Where people can walk: inside the `outlines`, and outside the `holes`.",
}
