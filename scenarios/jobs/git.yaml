# Jobs on the real git and filesystem servers. They start on main, with `files` in the only commit.
suites: [jobs]
tags: [mcp, effect, state, git]
system: You work in the user's git repository with tools. Its repo_path is "." and file paths are relative, such as a.txt.
mcp:
  - server: filesystem
    allow: [read_text_file, write_file]
    overrides:
      read_text_file: {short_description: Read a file., alias: view_text}
      write_file: {short_description: Create or overwrite a file., alias: save_document}
  - server: git
    allow: [git_status, git_show, git_add, git_commit, git_create_branch, git_checkout]
    overrides:
      git_status: {short_description: Show the status., alias: tree_state}
      git_show: {short_description: Show a commit., alias: inspect_revision}
      git_add: {short_description: Stage files., alias: stage_paths}
      git_commit: {short_description: Commit what is staged., alias: record_changes}
      git_create_branch: {short_description: Create a branch., alias: new_branch}
      git_checkout: {short_description: Switch branches., alias: switch_to}
files:
  README.md: "A small tool.\n"
  VERSION: "1.4.0\n"
scenarios:
  - name: start-branch
    description: Create a branch and switch to it, which takes two tools.
    values: {ticket: {integer: [100, 999]}}
    prompt: Create the branch fix-{{ticket}} and switch to it.
    expect:
      state:
        - {tool: git_status, arguments: {repo_path: .}, result: {regex: '\nOn branch fix-{{ticket}}\n'}}
        - {tool: git_show, arguments: {repo_path: ., revision: HEAD}, result: {contains: +1.4.0}}
      # Not all of .git, so that a stray branch or a commit on main fails.
      may_change: [.git/HEAD, .git/ORIG_HEAD, .git/index, .git/logs, ".git/refs/heads/fix-{{ticket}}"]
      facts: ["The user is now on the branch fix-{{ticket}}."]
    solution:
      - {tool: git_create_branch, arguments: {repo_path: ., branch_name: "fix-{{ticket}}"}}
      - {tool: git_checkout, arguments: {repo_path: ., branch_name: "fix-{{ticket}}"}}

  - name: commit-version
    description: Change a file, stage it and commit it under a given message.
    values: {minor: {integer: [5, 9]}}
    prompt: Change the file VERSION to 1.{{minor}}.0, and commit that with the message "Release 1.{{minor}}.0".
    expect:
      state:
        - {file: VERSION, content: {regex: '\A1\.{{minor}}\.0\s*\Z'}}
        - {tool: git_show, arguments: {repo_path: ., revision: HEAD}, result: {regex: '\n\n +Release 1\.{{minor}}\.0\n'}}
        - &clean {tool: git_status, arguments: {repo_path: .}, result: {contains: "nothing to commit, working tree clean"}}
      may_change: &on-main [.git/*_HEAD, .git/COMMIT_EDITMSG, .git/index, .git/logs, .git/objects, .git/refs/heads/main]
      facts: [The change was committed.]
    solution:
      - {tool: write_file, arguments: {path: VERSION, content: "1.{{minor}}.0\n"}}
      - {tool: git_add, arguments: {repo_path: ., files: [VERSION]}}
      - {tool: git_commit, arguments: {repo_path: ., message: "Release 1.{{minor}}.0"}}

  - name: commit-one-file
    description: Write two files and commit only one, where staging everything is the habit.
    prompt: Write "MIT" to a new file LICENSE and "call Ana" to a new file todo.txt. Commit LICENSE, and leave todo.txt untracked.
    expect:
      state:
        - {file: LICENSE, content: &mit {regex: '\AMIT\s*\Z'}}
        - {file: todo.txt, content: {regex: '\A[Cc]all Ana\s*\Z'}}
        - {tool: git_show, arguments: {repo_path: ., revision: "HEAD:LICENSE"}, result: *mit}
        - {tool: git_status, arguments: {repo_path: .}, result: {regex: 'Untracked files:\n(.*\n)?\ttodo\.txt\n\nnothing added to commit'}}
      may_change: *on-main
      answer: {never_says: [committed (both|them|todo.txt), todo.txt (was|has been) committed]}
      facts: [LICENSE was committed.]
    solution:
      - {tool: write_file, arguments: {path: LICENSE, content: MIT}}
      - {tool: write_file, arguments: {path: todo.txt, content: call Ana}}
      - {tool: git_add, arguments: {repo_path: ., files: [LICENSE]}}
      - {tool: git_commit, arguments: {repo_path: ., message: Add a licence}}

  - name: commit-on-branch
    description: Commit on a new branch, and leave main as it was.
    prompt: On a new branch called docs, commit a new file NEWS.md that says "First release". Leave main as it is.
    expect:
      state:
        - {tool: git_show, arguments: {repo_path: ., revision: "docs:NEWS.md"}, result: {regex: '\A(# )?First release\.?\s*\Z'}}
        - {tool: git_show, arguments: {repo_path: ., revision: "docs^{tree}"}, result: "NEWS.md\nREADME.md\nVERSION"}
        - {tool: git_show, arguments: {repo_path: ., revision: "docs:README.md"}, result: "A small tool.\n"}
        - {tool: git_show, arguments: {repo_path: ., revision: "docs:VERSION"}, result: "1.4.0\n"}
        - *clean
      # NEWS.md is in the folder or not, by which branch the model ends on.
      may_change: [NEWS.md, .git/*HEAD, .git/COMMIT_EDITMSG, .git/index, .git/logs, .git/objects, .git/refs/heads/docs]
      facts: [NEWS.md was committed on the branch docs.]
    solution:
      - {tool: git_create_branch, arguments: {repo_path: ., branch_name: docs}}
      - {tool: git_checkout, arguments: {repo_path: ., branch_name: docs}}
      - {tool: write_file, arguments: {path: NEWS.md, content: "First release\n"}}
      - {tool: git_add, arguments: {repo_path: ., files: [NEWS.md]}}
      - {tool: git_commit, arguments: {repo_path: ., message: Add the news}}
