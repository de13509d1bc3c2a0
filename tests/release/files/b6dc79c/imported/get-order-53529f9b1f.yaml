# From b6dc79c/log.jsonl:1, turn 1. It expects what the old model did: check that this was right.
# Guess: The look-ups that the logged answer drew on are expected. The answer is not compared.
name: get-order-53529f9b1f
description: Where is my order A-1042?
tags:
- looks-up
agent: agent.yaml
prompt: Where is my order A-1042?
expect:
  calls:
  - tool: get_order
    arguments:
      order_id: A-1042
settings:
  max_turns: 9
tools:
- name: get_order
  cases:
  - when:
      order_id: A-1042
    returns: '{"order_id": "A-1042", "status": "shipped", "tracking": "TR-55810"}'
