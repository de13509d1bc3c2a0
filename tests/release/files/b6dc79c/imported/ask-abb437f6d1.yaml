# From b6dc79c/log.jsonl:3, turn 1. It expects what the old model did: check that this was right.
# Guess: The old model asked here and wrote in the next turn, so a write now is too early.
name: ask-abb437f6d1
description: I need order A-3310 sent somewhere else.
tags:
- asks-first
agent: agent.yaml
prompt: I need order A-3310 sent somewhere else.
expect:
  calls: []
  answer:
    asks: true
settings:
  max_turns: 8
