"""Two small studies: one with every kind of screen, and a brief one of two visits online."""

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


TWO_VISITS = """
format = 1
name = "Two visits"
labels = ["A", "B"]
keys = ["f", "j"]
hours_between_visits = 12
consent = { text = "About this study." }
debrief = { text = "It was about rules." }
questions = [
    { name = "first", kind = "number", text = "first?", at = "start" },
    { name = "second", kind = "text", text = "second?", at = "start" },
    { name = "last", kind = "text", text = "last?" },
]
items = { file = "items.csv" }
dimensions.d1 = { kind = "nominal", values = ["0", "1"] }
stimulus = { kind = "shapes", features.size = { dimension = "d1", levels = [0.3, 0.8] } }
timing = { fixation = 0.02, feedback = 0.02, blank = 0 }

[[phases]]
name = "training"
feedback = true
max_trials = 4
instructions = "Sort them."
quiz = [{ text = "What do you do?", options = ["Sort", "Watch"], answer = "Sort" }]

[[phases]]
name = "test"
new_visit = true
feedback = false
keys = ["d", "k"]
max_trials = 4

[online]
completion_url = ["https://example.org/one?id={id}", "https://example.org/two?id={id}"]
"""
HOURS_BETWEEN, N_TRIALS = 12, 8
LINKS = "https://example.org/one?id={id}", "https://example.org/two?id={id}"


def two_visits(folder):
    folder.mkdir(parents=True)
    (folder / "study.toml").write_text(TWO_VISITS, encoding="utf-8")
    (folder / "items.csv").write_text("d1,label\n0,A\n1,B\n", encoding="utf-8")
    return folder
