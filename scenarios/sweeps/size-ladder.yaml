# How small can a model be and still send an email through a real MCP server, and does any remedy help?
# Needs the `email` extra. Name a family's sizes with -m, or leave -m out for every installed model.
name: size-ladder
scenarios: [email]
variants: [baseline, short-descriptions, explicit-parameters, directive-prompt, direct-result]
repetitions: 10
