import type { RunView } from '@synod/contracts';
import { counted, duration, spending } from '../terminal/format.ts';
import type { Footer } from '../terminal/progress.ts';
import { indented, type Line, toned } from '../terminal/text.ts';
import { childrenText } from './children.ts';
import type { ActiveStep, Story } from './story.ts';
import { approvalSuggestions, versionName } from './view.ts';

const MOST_STEPS = 12;
const MOST_APPROVALS = 2;

export interface Watched {
  story: Story;
  /** The latest view, which has what no event says: agents' progress, and why nothing moves. */
  run: RunView;
  notices: string[];
}

export function runFooter(
  { story, run, notices }: Watched,
  { spinner, rows, nowMs }: Parameters<Footer>[0],
): Line[] {
  const tally = [
    `${counted(story.stepsDone, 'step')} done`,
    duration(nowMs - Date.parse(run.created_at)),
    spending(run.usage),
  ];
  const below = [
    ...notices.map((notice) => toned('yellow', notice)),
    ...[...story.approvals.values()]
      .slice(0, MOST_APPROVALS)
      .flatMap((approval) => [
        toned('yellow', `? ${approval.message}`),
        ...indented(approvalSuggestions(approval)),
      ]),
    [toned('bold', versionName(run)), toned('dim', `  ${tally.filter(Boolean).join(' · ')}`)],
  ];
  const shown = [...story.active.values()].slice(
    0,
    Math.max(1, Math.min(MOST_STEPS, rows - below.length - 1)),
  );
  const hidden = story.active.size - shown.length;
  return [
    ...shown.map((step) => [spinner, ` ${step.name}  `, toned('dim', detailOf(step, run, nowMs))]),
    ...(hidden > 0 ? [toned('dim', `  and ${hidden} more`)] : []),
    ...below,
  ];
}

function detailOf(
  { id, startedAt, items, itemsDone, agents }: ActiveStep,
  { leases, steps }: RunView,
  nowMs: number,
): string {
  const progress = leases.find((lease) => lease.progress && agents.has(lease.work_item_id))?.progress;
  const children = steps.findLast(({ step_id }) => step_id === id)?.children;
  return [
    duration(nowMs - Date.parse(startedAt)),
    items > 1 && `${itemsDone} of ${items}`,
    children && childrenText(children),
    agents.size > 1 ? counted(agents.size, 'agent') : [...agents.values()][0],
    progress,
  ]
    .filter(Boolean)
    .join(' · ');
}
