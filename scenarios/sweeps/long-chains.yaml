# At which call does a model break, and which remedy moves that point?
name: long-chains
scenarios: [chains]
variants: [baseline, window=4, phase-tools, distinct-names]
repetitions: 10
