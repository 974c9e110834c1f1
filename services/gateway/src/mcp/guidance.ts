import type { GetPromptResult, Prompt } from '@modelcontextprotocol/server';
import { ESSENTIALS } from '@synod/contracts';
import { type Listing, type Spelling, spelt } from './tools.ts';

const INSTRUCTIONS = `Synod runs workflows, called harnesses, whose steps are done by agents like you.
To work: call work.claim with an agent_id of your choice and wait_ms, do what context.prompt says, then call work.complete with the lease_token and your output. Call work.heartbeat during long work. The prompt work_loop has the whole routine.
To run a workflow: publish it with harness.apply, start it with council.start_run, and follow it with council.get_run, wait_ms and compact.
To hand one task to a coding agent: call run_subagent, then get_task_status with wait_ms and get_task_result. revert_subagent_run undoes its changes.
To converse with a coding agent: call session.open, then session.prompt, and do what each answer's next_action says.
You see only the tools that your token allows. A refused call has a code and a hint that says what to do. Where a hint writes a tool's name with a dot, an underscore names the same tool.`;

const WORK_LOOP = `1. Claim. Call work.claim with your agent_id and wait_ms 30000. If claimed is false, do what next_action says.
2. Work. Do what context.prompt says; the rest of context is your material. The lease_token is your right to this item, so pass it to every call about it and show it to nobody.
3. Keep the lease. During long work, call work.heartbeat before lease_expires_at, or the item goes to another agent.
4. In a council, you hold a seat: make the council.* calls that your context asks for, each with your lease_token, before you complete.
5. Complete. Call work.complete with the lease_token and an output that matches context.output_schema. Add claim_next, which takes the arguments of work.claim, and your next item comes back as next. Go on from step 2 with it, or from step 1 if nothing was claimed.

When a call is refused:
- output.schema_violation: you still hold the lease. Correct the output as the details say and complete again.
- lease.lost: the item is no longer yours. Stop working on it and claim another.
- unavailable: make the same call again in a moment. If you give each work.claim a new idempotency_key, its repeat gets the same item.

If you cannot do an item, call work.fail with the reason. To hand it back untried, call work.release. Never leave a lease to expire.`;

export const workLoopPrompt = {
  name: 'work_loop',
  title: 'Work as a Synod agent',
  description: 'Claim work items, do them and hand in the results, one after another.',
  arguments: [
    { name: 'agent_id', description: 'The name to work under. By default the agent chooses one.' },
    { name: 'role', description: 'Only take work of this role.' },
    { name: 'run_id', description: 'Only take work of this run.' },
  ],
} satisfies Prompt;

const ONLY_THE_ESSENTIALS =
  'Only the essential tools are listed. If you need one that is not, such as session.open or revert_subagent_run, ask your user to add its toolset to this server.';

export function instructionsFor({ toolsets, spelling }: Listing): string {
  const isShort = toolsets.every((one) => one === ESSENTIALS);
  return spelt(isShort ? `${INSTRUCTIONS}\n${ONLY_THE_ESSENTIALS}` : INSTRUCTIONS, spelling);
}

export function workLoop(args: Record<string, string>, spelling: Spelling): GetPromptResult {
  const given = workLoopPrompt.arguments.flatMap(({ name }) => (args[name] ? [[name, args[name]]] : []));
  const opening = [
    'Work as a Synod agent until there is no more work.',
    ...(args.agent_id ? [] : ['Choose an agent_id and keep it.']),
    ...(given.length > 0 ? [`Pass ${JSON.stringify(Object.fromEntries(given))} in every claim.`] : []),
  ];
  const text = `${opening.join(' ')}\n\n${spelt(WORK_LOOP, spelling)}`;
  return { messages: [{ role: 'user', content: { type: 'text', text } }] };
}
