import type { ChildCounts, ChildStanding, RunEventOf, RunView } from '@synod/contracts';
import { spending, suggestion } from '../terminal/format.ts';
import type { Line } from '../terminal/text.ts';
import type { Remark } from './story.ts';

type ChildEvent = RunEventOf<'ChildRequested' | 'ChildRetried' | 'ChildReported'>;

/** Such as "12 of 40 completed, 2 failed, 3 waiting for a person". */
export function childrenText({ total, started, waiting_for_user, completed, failed }: ChildCounts): string {
  return [
    `${completed} of ${total} completed`,
    failed > 0 && `${failed} failed`,
    waiting_for_user > 0 && `${waiting_for_user} waiting for a person`,
    started < total && `${total - started} not started`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** Each node's latest step, and how to see the children one by one. */
export function childLines({ run_id, steps }: RunView): Line[] {
  const latest = [
    ...new Map(steps.filter(({ children }) => children).map((step) => [step.node, step])).values(),
  ];
  if (latest.length === 0) return [];
  const list = `synod runs list --parent ${run_id}`;
  return [
    ...latest.map(({ node, children, children_cost_usd: cost_usd = 0 }) => {
      const parts = [children && childrenText(children), spending({ tokens: 0, cost_usd })];
      const pulls = Object.entries(children?.pull_requests ?? {}).flatMap(([standing, count]) =>
        count > 0 ? `${count} ${standing}` : [],
      );
      return `${node}: ${parts.filter(Boolean).join(', ')}${pulls.length > 0 ? `; pull requests: ${pulls.join(', ')}` : ''}`;
    }),
    latest.some(({ children }) => children?.failed)
      ? suggestion('To see which failed, and why', `${list} --status failed`)
      : suggestion('To list them', list),
  ];
}

/** Tells of a child when it starts, waits for a person or ends, by its title if it has one. */
export class ChildStory {
  private readonly known = new Map<string, { name: string; standing?: ChildStanding }>();

  tell(event: ChildEvent, subject: string): Remark | null {
    const { run_id } = event;
    if (event.type === 'ChildRequested') {
      const name = event.title ? `${event.title} (${run_id})` : run_id;
      this.known.set(run_id, { name });
      return { subject, text: `starts ${name}` };
    }
    const child = this.known.get(run_id) ?? { name: run_id };
    if (event.type === 'ChildRetried') {
      child.standing = undefined;
      return { subject, text: `retries ${child.name}` };
    }
    const { standing, error } = event.report;
    if (standing === child.standing) return null;
    child.standing = standing;
    switch (standing) {
      case 'completed':
        return { subject, text: `${child.name} completed`, tone: 'green' };
      case 'failed':
        return { subject, text: `${child.name} failed: ${error?.message}`, tone: 'red' };
      case 'cancelled':
        return { subject, text: `${child.name} was cancelled`, tone: 'dim' };
      case 'waiting_for_user':
        return { subject, text: `${child.name} waits for a person`, tone: 'yellow' };
      case 'at_work':
      case 'waiting':
        return null;
    }
  }
}
