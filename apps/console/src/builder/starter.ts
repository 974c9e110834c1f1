/** What a new harness starts as: small, valid, and showing each part of a document. */
export const starterOf = (key: string, team: string | undefined): string => `key: ${key}
name: My harness${team ? `\nteam: ${team}` : ''}

input_schema:
  type: object
  required: [topic]
  properties:
    topic: { type: string }

roles:
  writer:
    instructions: Write short, plain prose.

nodes:
  draft:
    type: agent_task
    role: writer
    config:
      prompt: "Write about {{ input.topic }}."
  sign_off:
    type: human_gate
    config:
      message: Publish it?
  done:
    type: end

edges:
  - { from: draft, to: sign_off }
  - { from: sign_off, to: done }
`;
