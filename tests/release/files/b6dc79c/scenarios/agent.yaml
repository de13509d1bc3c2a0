system: {file: system.md, fill: true}
include: [../../tools/hosts.yaml]
values: {team: ops, today: {date: 2026-03-01 + 1 day}}
allow: read_only
never: [send_email]
