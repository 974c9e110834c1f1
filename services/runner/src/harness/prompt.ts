import type { JsonObject, Refusal, WorkContext } from '@synod/contracts';

/** In characters: about as much as leaves a model room to work. */
const LONGEST_PATCH = 400_000;
const LONGEST_QUOTED_ANSWER = 50_000;

export interface Attachments {
  artifacts: JsonObject[];
  /** The whole diff so far, for an agent that only reads. */
  patch?: string;
  /** The exit code and output of a setup that the run's changes made fail. */
  failedSetup?: JsonObject;
}

/**
 * The context as one prompt. `next_action` is left out, as it speaks of tools that the agent does not have;
 * `request` takes its place. Sections bear the context's own names, which default prompts refer to.
 */
export function promptOf(
  context: WorkContext,
  request: string,
  { artifacts, patch, failedSetup }: Attachments,
): string {
  const { role, prompt, workspace } = context;
  const data = {
    run_input: context.run_input,
    item: context.item,
    index: context.index,
    predecessors: context.predecessors,
    all_steps: context.all_steps,
    feedback: context.feedback,
    before_retry: context.before_retry,
    artifacts,
    deliberation: context.deliberation,
    previous_attempt: context.previous_attempt,
    files_changed_so_far: workspace?.diff?.changed_files,
    files_that_clash: workspace?.clashes,
    failed_setup: failedSetup,
    omitted: context.omitted,
    flow_node_schema: context.flow_node_schema,
  };
  return paragraphs([
    'You are doing one step of a workflow. Nobody can answer questions while you work.',
    role && section('role', paragraphs([role.key, role.instructions])),
    section('task', prompt),
    ...Object.entries(data).map(([name, value]) => !isEmpty(name, value) && section(name, asJson(value))),
    patch && section('diff', patch.slice(0, LONGEST_PATCH)),
    patch && patch.length > LONGEST_PATCH && 'The diff is cut short. Read the rest of the changed files.',
    context.omitted &&
      'The parts that omitted names are cut short or missing, and you cannot read more of them. If the task needs them, say so in your answer instead of guessing.',
    aboutFolder(context),
    failedSetup &&
      `The project's setup failed on top of the earlier changes, so its dependencies may be missing. ${workspace?.writable ? 'Mend the cause, which is in failed_setup.' : 'The cause is in failed_setup.'}`,
    request,
  ]);
}

/** `earlier` is for an agent that remembers nothing of its last run. */
export function correctionOf(
  { message, details }: Refusal,
  earlier?: { task: string; answer: string },
): string {
  return paragraphs([
    earlier?.task,
    earlier && section('your_last_answer', earlier.answer.slice(-LONGEST_QUOTED_ANSWER)),
    `Your last answer was refused. ${message}`,
    details?.errors !== undefined && section('errors', asJson(details.errors)),
    'The files are as you left them. Give the whole answer again, corrected.',
  ]);
}

function aboutFolder({ workspace, previous_attempt, before_retry }: WorkContext): string {
  if (!workspace) return 'The current folder is empty. Change no files.';
  const sentences = [
    'The current folder is a checkout of the project.',
    workspace.change_sets.length > 0 && 'The changes of earlier steps are in it already.',
    workspace.clashes &&
      `The pull request's base has been merged into it, and clashed in files_that_clash.${workspace.writable ? ' Resolve each of those so that both sides are served, and leave no conflict markers.' : ''}`,
    previous_attempt && 'Nothing of the previous attempt is in it.',
    before_retry && 'The changes that before_retry speaks of were undone.',
    workspace.writable ? 'Edit the files in place; there is no need to commit.' : 'Change no files.',
  ];
  return sentences.filter(Boolean).join(' ');
}

/** An element of a `for_each` is shown whatever it is. */
function isEmpty(name: string, value: unknown): boolean {
  return value === undefined || (name !== 'item' && /^(\{\}|\[\])$/.test(JSON.stringify(value)));
}

/** With its `</` escaped, no text in a value can end the section that holds it. */
function asJson(value: unknown): string {
  return JSON.stringify(value).replaceAll('</', '<\\/');
}

function section(name: string, body: string): string {
  return `<${name}>\n${body}\n</${name}>`;
}

function paragraphs(parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
