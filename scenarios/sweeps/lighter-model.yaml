# Can a lighter model replace ours? Follow it with `toolsoak recommend --min-reliability 0.9 --max-memory 11GB`.
name: lighter-model
scenarios: [services]
variants: [baseline]
# Enough for a faultless model to show 90% reliability, after the correction for choosing among several.
repetitions: 60
