name: every-key
models: [small, large]
scenarios: [scenarios/ticket.yaml, "scenarios/hosts.yaml#chain"]
variants: [baseline, window=4+directive-prompt, temperature=0]
repetitions: 3
time_limit: 45.5
max_tokens: 300
context: 8192
temperature: 0.4
raw_tokens: false
seed: 11
decide: 0.8
on: [rtx]
priority: -5
