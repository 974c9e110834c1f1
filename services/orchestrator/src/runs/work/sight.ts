import { isSameAgent } from '@synod/contracts';
import { nodesUpTo } from '../lookup.ts';
import type { Lease, Run, Step } from '../state.ts';
import { predecessorsOf, upstreamOf } from '../steps/sources.ts';
import { type Feedback, feedbackOf } from './feedback.ts';
import { authorsOfOutputs, isWorkedByAgents } from './provenance.ts';

type Section = 'predecessors' | 'all_steps' | 'before_retry';

/** The steps whose outputs the holder of a lease is shown, by the section of its context. */
export function stepsShownTo(run: Run, lease: Lease): [Section, Step[]][] {
  const { step, work } = lease.item;
  const { sections } = run.harness.policies.context;
  const uncovered = (steps: Step[]): Step[] => steps.filter((earlier) => !work.covers?.(lease, earlier));
  const shown: [Section, Step[]][] = [];
  if (sections.includes('predecessors')) {
    shown.push(['predecessors', uncovered(withOwnDraft(run, step, predecessorsOf(step)))]);
    // A review starts afresh, and each element of a list has no use for the results of all.
    const undone = work.judges || work.elementSources ? [] : uncovered(hindsightOf(run, step)?.undone ?? []);
    if (undone.length > 0) shown.push(['before_retry', undone]);
  }
  if (sections.includes('all_steps')) {
    const finished = [...run.latest.values()].filter(({ output }) => output !== null);
    shown.push(['all_steps', uncovered(finished.filter((earlier) => !judgesOwn(lease, earlier)))]);
  }
  return shown;
}

export function feedbackFor(run: Run, step: Step): Feedback {
  const { sections, exclude } = run.harness.policies.context;
  if (!sections.includes('predecessors')) return [];
  const ofRetry = hindsightOf(run, step)?.feedback ?? [];
  // What a command printed before the retry may quote work whose author is no longer barred.
  const feedback = [
    ...(step.behaviour.work?.judges ? withoutTails(ofRetry) : ofRetry),
    ...upstreamOf(step).flatMap(feedbackOf),
  ];
  return exclude.includes('output_tail') ? withoutTails(feedback) : feedback;
}

function withoutTails(feedback: Feedback): Feedback {
  return feedback.map(({ output_tail: _tail, ...rest }) => rest);
}

function hindsightOf({ hindsight, latest }: Run, { node }: Step): ReturnType<Run['hindsight']['get']> {
  return latest.get(node.key)?.status === 'completed' ? undefined : hindsight.get(node.key);
}

/** Work on another branch may finish after a review has opened, when its author can no longer be barred. */
function judgesOwn({ item, agent }: Lease, earlier: Step): boolean {
  if (!item.work.judges) return false;
  const authors = authorsOfOutputs(item.step, [earlier]);
  return authors.some((author) => isSameAgent(author, agent, item.requirements.distinct_by));
}

/** The first agents in a further pass of a loop, be its head theirs or a fork, see what they gave in the last one. */
function withOwnDraft(run: Run, { node }: Step, predecessors: Step[]): Step[] {
  const own = run.latest.get(node.key);
  if (own?.status !== 'completed' || predecessors.includes(own)) return predecessors;
  const leads = node.loops.some(
    (loop) => run.flow.passOf(loop) > 1 && nodesUpTo(run, loop.head, isWorkedByAgents).has(node.key),
  );
  return leads ? [...predecessors.filter((other) => other.node !== node), own] : predecessors;
}
