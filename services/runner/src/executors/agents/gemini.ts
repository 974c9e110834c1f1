import { dirname, join } from 'node:path';
import type { JsonObject } from '@synod/contracts';
import { cliFolderOf } from '../../process/index.ts';
import type { Agent, Fact } from '../agent.ts';
import type { Counts, Model } from '../executor.ts';
import { jsonOf, object, objects, subjectOf, text, tokens } from '../fields.ts';
import { type Journal, journalsUnder, namesIn } from '../journal.ts';

// No approval mode is read-only: the model may leave `plan` by itself. Denying all but the reading tools
// also covers those of MCP servers and of later releases.
const READ_ONLY_POLICY = `[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999

[[rule]]
toolName = "*"
decision = "deny"
priority = 998
`;

// The CLI takes `@word` for a file to attach, and then respaces the prompt and drops its backslashes. It runs a
// leading `/word`, and a resumed thread forgets a prompt that began with `/` or `?`. No setting turns this off,
// but what follows a custom command reaches the model untouched. Only its end is trimmed, hence a closing line.
const WOULD_BE_INTERPRETED = /@|^\s*[/?]/;
const COMMAND = 'synod-message';
const COMMAND_FILE = `description = "Lets Synod pass a prompt on as it was written"
prompt = "The user's message is between the lines /${COMMAND} and /end-of-${COMMAND}."
`;

/** A SessionStart hook's context goes in front of the input, where it hides the command. */
function readOwnInput(input: string): Fact[] {
  if (!input.startsWith('<hook_context>') || !input.includes('@')) return [];
  const message =
    'A SessionStart hook added context, so Gemini CLI may have taken an @word for a file to attach.';
  return [{ type: 'trouble', message }];
}

function countsOf(stats: JsonObject): Counts {
  const input = tokens(stats.input_tokens);
  return {
    input_tokens: input,
    cached_input_tokens: tokens(stats.cached),
    // Thinking is billed as output, and shows in the total alone.
    output_tokens: Math.max(tokens(stats.output_tokens), tokens(stats.total_tokens) - input),
  };
}

function readResult(event: JsonObject): Fact[] {
  const stats = object(event.stats);
  const byModel = Object.entries(object(stats.models)).map(([model, own]): [string, Counts] => [
    model,
    countsOf(object(own)),
  ]);
  const message = text(object(event.error).message) ?? 'It gave no reason.';
  return [
    { type: 'counted', counts: countsOf(stats), byModel },
    event.status === 'success' ? { type: 'succeeded' } : { type: 'failed', message },
  ];
}

function readToolResult(event: JsonObject): Fact[] {
  if (event.status !== 'error') return [];
  const error = object(event.error);
  const trouble: Fact = { type: 'trouble', message: text(error.message) ?? 'A tool failed.' };
  return error.type === 'policy_violation' ? [trouble, { type: 'denied', tool: 'a tool' }] : [trouble];
}

function readCatalogue(stdout: string): Model[] {
  return objects(jsonOf(stdout)).flatMap((model) => {
    const id = text(model.id);
    return id ? { id, label: text(model.displayName) ?? id } : [];
  });
}

const journal: Journal = {
  async locate(threadId, environment) {
    const projects = join(cliFolderOf('google', environment), 'tmp');
    for (const project of await namesIn(projects)) {
      const chats = join(projects, project, 'chats');
      // A name starts with its time, and a resumed thread goes on in its first file.
      const name = (await namesIn(chats))
        .sort()
        .find((one) => one.endsWith(`-${threadId.slice(0, 8)}.jsonl`));
      if (name) return join(chats, name);
    }
    return undefined;
  },

  beside: (file, threadId) => journalsUnder(join(dirname(file), threadId)),

  read(entry) {
    const id = text(entry.id);
    if (entry.type !== 'gemini' || !id) return [];
    const used = object(entry.tokens);
    const counts = {
      input_tokens: tokens(used.input),
      cached_input_tokens: tokens(used.cached),
      output_tokens: tokens(used.output, used.thoughts),
    };
    return [{ type: 'called', id, model: text(entry.model), counts }];
  },
};

export const gemini: Agent = {
  title: 'Gemini CLI',
  program: 'gemini',
  install: 'Run `npm install --global @google/gemini-cli`',
  vendor: 'google',
  takesSchema: () => false,

  invoke({ prompt, mode, model, threadId, scratch, environment }) {
    const policy = join(scratch, 'read-only.toml');
    const isReadOnly = mode === 'read-only';
    const isFramed = WOULD_BE_INTERPRETED.test(prompt);
    // Its only other place for commands is the workspace.
    const command = join(cliFolderOf('google', environment), 'commands', `${COMMAND}.toml`);
    return {
      args: [
        // The runner's config has already said which folders are trusted, and nobody is there to be asked.
        ...['--output-format', 'stream-json', '--skip-trust'],
        ...(isReadOnly ? ['--approval-mode', 'default', '--policy', policy] : ['--approval-mode', 'yolo']),
        ...(model ? ['--model', model] : []),
        ...(threadId ? ['--resume', threadId] : []),
      ],
      input: isFramed ? `/${COMMAND}\n${prompt}\n/end-of-${COMMAND}` : prompt,
      files: {
        ...(isReadOnly && { [policy]: READ_ONLY_POLICY }),
        ...(isFramed && { [command]: COMMAND_FILE }),
      },
    };
  },

  read(event) {
    switch (event.type) {
      case 'init':
        return [{ type: 'started', threadId: text(event.session_id), model: text(event.model) }];
      case 'message':
        if (event.role !== 'assistant') return readOwnInput(text(event.content) ?? '');
        return [{ type: 'said', text: text(event.content) ?? '', piece: event.delta === true }];
      case 'tool_use':
        return [
          { type: 'used_tool', tool: text(event.tool_name) ?? 'tool', subject: subjectOf(event.parameters) },
        ];
      case 'tool_result':
        return readToolResult(event);
      case 'error':
        return [{ type: 'trouble', message: text(event.message) ?? 'It gave no reason.' }];
      case 'result':
        return readResult(event);
      default:
        return [];
    }
  },

  journal,
  longestInputBytes: 8 * 1024 * 1024,
  keepsTo: ['read-only'],
  // It exits with the HTTP status, of which an exit code holds one byte.
  rateLimitExitCode: 429 % 256,
  aliases: [
    { id: 'pro', label: 'Gemini Pro' },
    { id: 'flash', label: 'Gemini Flash' },
    { id: 'flash-lite', label: 'Gemini Flash-Lite' },
  ],
  catalogue: { args: ['--list-models', '--output-format', 'json'], read: readCatalogue },
};
