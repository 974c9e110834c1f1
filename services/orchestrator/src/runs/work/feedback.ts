import type { WorkContext } from '@synod/contracts';
import type { Step } from '../state.ts';

export type Feedback = NonNullable<WorkContext['feedback']>;

/** A step's error, with the end of what its program printed, or else the comments of those who decided on it. */
export function feedbackOf({ node, outcome, error, approval }: Step): Feedback {
  const from = { node: node.key, outcome: outcome ?? '' };
  if (!error) {
    return (approval?.view.decisions ?? []).flatMap(({ comment }) =>
      comment ? { ...from, message: comment } : [],
    );
  }
  const output_tail = error.details?.output_tail;
  return [{ ...from, message: error.message, ...(typeof output_tail === 'string' && { output_tail }) }];
}
