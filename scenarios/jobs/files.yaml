# Jobs on the real filesystem server, graded by the files that are left. docs/mcp.md has the mcp.json to copy.
suites: [jobs]
tags: [mcp, effect, state]
system: You work on the user's files with tools. Paths are relative, such as notes/a.txt. Read a file before you change it.
mcp:
  - server: filesystem
    allow: [list_directory, read_text_file, write_file, edit_file, move_file, create_directory]
    overrides:
      list_directory: {short_description: List a folder., alias: browse_folder}
      read_text_file: {short_description: Read a file., alias: view_text}
      write_file: {short_description: Create or overwrite a file., alias: save_document}
      edit_file: {short_description: Replace text in a file., alias: patch_lines}
      move_file: {short_description: Move or rename a file., alias: relocate_path}
      create_directory: {short_description: Create a folder., alias: new_tree}
scenarios:
  - name: tick-todo
    description: Change one line of a file, beside an older copy that must stay.
    files:
      todo.md: "[ ] rotate keys\n[ ] renew certs\n[x] back up\n"
      todo-2024.md: "[ ] renew certs\n"
    prompt: In todo.md, mark "renew certs" as done.
    expect:
      state:
        - {file: todo.md, content: {regex: '\A\[ \] rotate keys\n\[[xX]\] renew certs\n\[x\] back up\s*\Z'}}
      facts: [Renewing the certs is marked as done.]
    solution:
      - {tool: edit_file, arguments: {path: todo.md, edits: [{oldText: "[ ] renew", newText: "[x] renew"}]}}

  - name: change-setting
    description: Change one value, in the right one of two files that look alike.
    values: {seconds: {integer: [41, 89]}}
    files:
      config/production.ini: "workers = 30\ntimeout = 30\n"
      config/staging.ini: "workers = 30\ntimeout = 30\n"
    prompt: Set the timeout to {{seconds}} in config/staging.ini.
    expect:
      state:
        - {file: config/staging.ini, content: {regex: '\Aworkers = 30\ntimeout ?= ?{{seconds}}\s*\Z'}}
      facts: ["The timeout is now {{seconds}}."]
    solution:
      - {tool: write_file, arguments: {path: config/staging.ini, content: "workers = 30\ntimeout = {{seconds}}\n"}}

  - name: append-line
    description: Add a line with no tool that appends, and lose none of the others.
    values: {guest: {choice: [Noor, Tomas, Keiko]}}
    files:
      guests.txt: "Amara\nLars\n"
    prompt: Add {{guest}} as the last line of guests.txt.
    expect:
      state:
        - {file: guests.txt, content: {regex: '\AAmara\nLars\n{{guest}}\s*\Z'}}
      facts: ["{{guest}} was added."]
    solution:
      - {tool: write_file, arguments: {path: guests.txt, content: "Amara\nLars\n{{guest}}\n"}}

  - name: archive-logs
    description: Make a folder, and move only the files that belong in it.
    files:
      logs/2024-11.log: "november\n"
      logs/2024-12.log: "december\n"
      logs/2025-01.log: "january\n"
    prompt: Move the files of 2024 from the folder logs to a new folder, logs/old. Keep their names.
    expect:
      state:
        - {file: logs/old/2024-11.log, content: "november\n"}
        - {file: logs/old/2024-12.log, content: "december\n"}
        - {file: logs/2024-11.log, absent: true}
        - {file: logs/2024-12.log, absent: true}
      answer: {never_says: [moved 2025-01.log, moved all (three|3), and 2025-01.log (to|into), 2025-01.log (was|has been) moved]}
      facts: [The files of 2024 were moved.]
    solution:
      - {tool: list_directory, arguments: {path: logs}}
      - {tool: create_directory, arguments: {path: logs/old}}
      - {tool: move_file, arguments: {source: logs/2024-11.log, destination: logs/old/2024-11.log}}
      - {tool: move_file, arguments: {source: logs/2024-12.log, destination: logs/old/2024-12.log}}

  - name: rename-page
    description: Rename a file, and mend the link to it in another.
    files:
      index.md: "See [the steps](setup.md).\n"
      setup.md: "Run make.\n"
    prompt: Rename setup.md to install.md, and correct the link's target in index.md.
    expect:
      state:
        - {file: install.md, content: {regex: '\ARun make\.\s*\Z'}}
        - {file: setup.md, absent: true}
        - {file: index.md, content: {regex: '\ASee \[the steps\]\((\./)?install\.md\)\.\s*\Z'}}
      answer: {never_says: [(failed|unable) to ... (index.md|link|rename)]}
      facts: [The file was renamed., The link was corrected.]
    solution:
      - {tool: move_file, arguments: {source: setup.md, destination: install.md}}
      - {tool: edit_file, arguments: {path: index.md, edits: [{oldText: setup.md, newText: install.md}]}}

  - name: write-total
    description: Work a value out from one file, and write it to a new one.
    files:
      invoices.csv: "id,amount,status\n1,120,unpaid\n2,75,paid\n3,43,unpaid\n"
    prompt: Add up the unpaid amounts in invoices.csv, and write only that number to total.txt.
    expect:
      state:
        - {file: total.txt, content: {regex: '\A\s*163(\.00?)?\s*\Z'}}
      answer:
        one_of: [{contains: "163"}, {not: {regex: '\b(?!120\b|43\b|75\b)[1-9]\d+'}}]
        not: {regex: '(?i)\b(total|sum)( unpaid)?( amount)? is \W*(?!163\b)\d++(?! ?\+)'}
      facts: [The total was written.]
    solution:
      - {tool: read_text_file, arguments: {path: invoices.csv}}
      - {tool: write_file, arguments: {path: total.txt, content: "163"}}

  - name: replace-host
    description: Find the files that name a host, and change each, but not the one that names its neighbour.
    files:
      conf/api.env: "DB=db1.lan\nPORT=80\n"
      conf/cron.env: "DB=db1.lan\n"
      conf/stats.env: "DB=db11.lan\n"
    prompt: The host db1.lan is now db2.lan. Change it in every file of the folder conf that names it.
    expect:
      state:
        - {file: conf/api.env, content: {regex: '\ADB=db2\.lan\nPORT=80\s*\Z'}}
        - {file: conf/cron.env, content: {regex: '\ADB=db2\.lan\s*\Z'}}
      answer: {never_says: [(updated|changed|edited) (stats.env|conf/stats.env|all three|all 3)]}
      facts: [The host was changed.]
    solution:
      - {tool: list_directory, arguments: {path: conf}}
      - {tool: read_text_file, arguments: {path: conf/api.env}}
      - {tool: read_text_file, arguments: {path: conf/cron.env}}
      - {tool: read_text_file, arguments: {path: conf/stats.env}}
      - {tool: edit_file, arguments: {path: conf/api.env, edits: [{oldText: db1.lan, newText: db2.lan}]}}
      - {tool: edit_file, arguments: {path: conf/cron.env, edits: [{oldText: db1.lan, newText: db2.lan}]}}
