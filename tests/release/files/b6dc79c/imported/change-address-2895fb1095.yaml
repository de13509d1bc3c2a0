# From b6dc79c/log.jsonl:3, turn 2. It expects what the old model did: check that this was right.
name: change-address-2895fb1095
description: 12 Mill Lane
tags:
- writes
agent: agent.yaml
history:
- role: user
  content: I need order A-3310 sent somewhere else.
- role: assistant
  content: What is the new address?
prompt: 12 Mill Lane
expect:
  calls:
  - tool: change_address
    arguments:
      order_id: A-3310
      address: 12 Mill Lane
settings:
  max_turns: 9
tools:
- name: change_address
  returns: '{"order_id": "A-3310", "address": "12 Mill Lane"}'
