"""A small study with every kind of screen: practice and then two problems, each on its own day."""

from PIL import Image

DESIGN = """
format = 1
name = "Everything"
labels = ["A", "B"]
keys = ["f", "j"]
counterbalance = ["keys", "labels", "dimensions", "values"]
given = ["age"]
within = ["rule"]

[factors]
age = ["younger", "older"]
told = ["yes", "no"]
rule = ["first", "second"]

[consent]
text = ["About this study.", "Your rights."]

[[questions]]
name = "years"
kind = "number"
text = "How old are you?"
range = [18, 110]
at = "start"

[[questions]]
name = "hand"
kind = "choice"
text = "Which hand?"
options = ["left", "right"]
after = "practice"

[[questions]]
name = "effort"
kind = "scale"
text = "How hard was it?"
points = 10
low = "easy"
high = "hard"

[[questions]]
name = "strategy"
kind = "text"
text = "How did you decide?"
optional = true

[debrief]
text = "It was about rules."

[[phases]]
name = "practice"
practice = true
feedback = true
labels = ["flat", "tall"]
keys = ["d", "k"]
stimulus = { kind = "rectangle", features = { height = { dimension = "d1" } } }

[[phases]]
name = "study"
new_visit = true
feedback = true
trial = { kind = "observation", duration = 0.3 }
order = "blocked"
instructions = [
    { text = "Watch these.", image = "example.png" },
    { text = "Look for a rule.", only = { told = "yes" } },
]
quiz = [{ text = "What do you do?", options = ["Answer", "Watch"], answer = "Watch" }]

[[phases]]
name = "training"
feedback = true
max_trials = 8
criterion = { accuracy = 1.0 }
max_run = 2
catch = { every = 4 }
timing = { blank = [0.0, 0.1] }

[[phases]]
name = "infer"
feedback = true
trial = "inference"
only = { rule = "first" }

[[phases]]
name = "test"
feedback = false
rating = { text = "How typical of {label}?", points = 5 }

[[phases]]
name = "liking"
feedback = false
trial = "rating"
rating = { text = "How nice?", points = 3 }
only = { rule = "second" }

[items]
file = "items.csv"

[dimensions]
d1 = { kind = "nominal", values = ["0", "1"] }
d2 = { kind = "nominal", values = ["0", "1"] }

[stimulus]
kind = "shapes"
features.colour = { dimension = "d1", levels = ["#0000ff", "#ffff00"] }
features.size = { dimension = "d2", levels = [0.3, 0.8] }

[[stimulus.then]]
kind = "shapes"
features.colour = { dimension = "d1", levels = ["#ff00ff", "#00ffff"] }
features.size = { dimension = "d2", levels = [0.2, 0.6] }

[feedback]
style = "marked"

[timing]
fixation = 0.05
feedback = 0.05
blank = 0
thanks = 0.1
"""
ITEMS = """phase,rule,d1,d2,label
practice,,0,,flat
practice,,1,,tall
,first,0,0,A
,first,0,1,A
,first,1,0,B
,first,1,1,B
,second,0,0,A
,second,0,1,B
,second,1,0,A
,second,1,1,B
"""
N_VISITS = 3


def whole_study(folder):
    folder.mkdir(parents=True)
    (folder / "study.toml").write_text(DESIGN, encoding="utf-8")
    (folder / "items.csv").write_text(ITEMS, encoding="utf-8")
    Image.new("RGB", (300, 100), "#00ff00").save(folder / "example.png")
    return folder
