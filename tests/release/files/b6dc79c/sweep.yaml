name: every-key
models: [small, large]
scenarios: [scenarios/desk.yaml]
variants:
  - baseline
  - ./v2.yaml
  - {name: v3, system: Call tools.}
repetitions: 3
top_p: 0.9
top_k: 20
min_p: 0.05
repeat_penalty: 1.0
presence_penalty: 1
think: false
max_turns: 6
judge: judge
