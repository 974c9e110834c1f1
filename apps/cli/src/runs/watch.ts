import { setTimeout as sleep } from 'node:timers/promises';
import { getRun, hasEnded, type RunView } from '@synod/contracts';
import type { Context } from '../client/context.ts';
import { NOT_ANSWERING, unlessAway } from '../client/patience.ts';
import { exitCodes, QuietExit } from '../command-error.ts';
import { clockTime, counted, spending, status, suggestion, took } from '../terminal/format.ts';
import { Progress } from '../terminal/progress.ts';
import { type Line, toned } from '../terminal/text.ts';
import { runFooter, type Watched } from './footer.ts';
import { type Remark, Story } from './story.ts';
import { outcomeLines } from './view.ts';

const LOOK_GAP_MS = 1000;
/** A view costs as much as it has steps, so a long run is looked at less often. */
const LOOK_GAP_PER_STEP_MS = 5;

export async function watch(context: Context, run_id: string): Promise<void> {
  const watcher = new Watcher(context, await context.call(getRun, { run_id }));
  const run = await watcher.untilEnded().catch((error: unknown) => {
    context.err.print([
      suggestion('To follow the run again', `synod runs watch ${run_id}`),
      suggestion('To stop it', `synod runs cancel ${run_id}`),
    ]);
    throw error;
  });
  context.answer(run, () => [...outcomeLines(run), '', closingLine(run, watcher.story)]);
  if (run.status === 'failed') context.advise(suggestion('To try again', `synod runs retry ${run_id}`));
  if (run.status === 'completed' && run.change_set.length > 0)
    context.advise(suggestion('To take its changes', `synod runs apply ${run_id}`));
  if (run.status !== 'completed') throw new QuietExit(exitCodes.notCompleted);
}

function closingLine(run: RunView, { stepsDone }: Story): Line {
  const tally = [`${counted(stepsDone, 'step')} done`, spending(run.usage)].filter(Boolean).join(', ');
  return [
    `${run.run_id} `,
    status(run.status),
    ` after ${took(run.created_at, run.ended_at ?? run.created_at)}: ${tally}.`,
  ];
}

class Watcher implements Watched {
  readonly story = new Story();
  notices: string[] = [];
  private readonly progress?: Progress;
  private readonly over = new AbortController();
  private seq = 0;

  constructor(
    private readonly context: Context,
    public run: RunView,
  ) {
    if (!context.wantsJson) this.progress = new Progress(context.out, (frame) => runFooter(this, frame));
  }

  async untilEnded(): Promise<RunView> {
    try {
      return await Promise.race([this.follow(), this.keepLooking()]);
    } finally {
      this.over.abort();
      this.progress?.close();
    }
  }

  /** A failed run may be retried between the end of its feed and the look at its view. */
  private async follow(): Promise<RunView> {
    const { run_id } = this.run;
    const client = await this.context.client();
    for (;;) {
      for await (const event of client.events(run_id, {
        afterSeq: this.seq,
        signal: this.context.invocation.stop,
      })) {
        this.seq = event.seq;
        if (this.progress?.isLive) this.notices = [];
        const remark = this.story.tell(event);
        if (remark) this.log(event.at, remark);
      }
      const run = await unlessAway(this.context.call(getRun, { run_id }));
      if (run && hasEnded(run.status)) return run;
      await sleep(LOOK_GAP_MS);
    }
  }

  private async keepLooking(): Promise<never> {
    const { signal } = this.over;
    for (;;) {
      await sleep(LOOK_GAP_MS + this.run.steps.length * LOOK_GAP_PER_STEP_MS, undefined, { signal });
      const seq = this.seq;
      const run = await unlessAway(this.context.call(getRun, { run_id: this.run.run_id }));
      signal.throwIfAborted();
      this.run = run ?? this.run;
      // If the run has moved meanwhile, what it waited on is out of date.
      if (seq === this.seq) this.notice(run ? reasonsOf(run) : [NOT_ANSWERING]);
    }
  }

  private notice(notices: string[]): void {
    for (const text of notices) {
      if (!this.notices.includes(text))
        this.log(new Date().toISOString(), { subject: 'run', text: `waits: ${text}` });
    }
    this.notices = notices;
  }

  private log(at: string, { subject, text, tone }: Remark): void {
    if (!this.progress?.isLive) this.progress?.log(`${at} ${subject} ${text}`);
    else if (tone)
      this.progress.log([toned('dim', `${clockTime(at)} `), toned('bold', subject), ' ', toned(tone, text)]);
  }
}

/** The story tells of approvals and children, and a queue that agents are working through is no news. */
function reasonsOf({ waiting_on }: RunView): string[] {
  return waiting_on
    .filter(({ reason }) => !['approval', 'children', 'queued'].includes(reason))
    .map(({ message }) => message);
}
