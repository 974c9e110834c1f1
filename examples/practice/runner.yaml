# For following the guides without a model: synod dev --config examples/practice/runner.yaml
# Do not use it with real agents, since it turns the sandbox off.

# The script below is the only agent here, so the guides need no bubblewrap.
sandbox: "off"

# An executor with a command takes the place of the agent CLI that has its name.
executors:
  claude: { command: [node, ./agent.mjs, claude] }
  codex: { command: [node, ./agent.mjs, codex] }
  gemini: { command: [node, ./agent.mjs, gemini] }

# The repositories of `npm run gitea`.
projects:
  "acme/*": { connection: corp, allow_commands: true }
