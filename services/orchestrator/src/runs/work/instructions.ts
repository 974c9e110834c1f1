import type { HarnessNode, VoteRule } from '@synod/harness';

const KEEP_ALIVE =
  'If it takes long, call work.heartbeat before lease_expires_at. If you cannot do it, call work.fail or work.release.';
const COMPLETE = `Do the work, then call work.complete with your lease_token and the result as output, matching output_schema if there is one. ${KEEP_ALIVE}`;

const BALLOT_FORMS: Partial<Record<VoteRule, string>> = {
  ranked: 'the proposal ids from best to worst',
  approval: 'the id of every proposal that you would accept',
};

/** What an agent is told to do: the prompt for a node that has none of its own, and how to hand the work in. */
export function instructionsFor(node: HarnessNode): { prompt: string; next_action: string } {
  switch (node.type) {
    case 'review':
      return {
        prompt:
          'Review the work in predecessors against the run input. Say whether it is approved, and if not, what must change.',
        next_action: `Call work.complete with your lease_token and an output whose "verdict" is "approved" or "changes_requested", with your findings beside it. ${KEEP_ALIVE}`,
      };
    case 'debate':
      return {
        prompt: 'Work out the best answer to the run input, together with the other seats of this council.',
        next_action: `If none of deliberation.proposals is yours, call council.submit_proposal. Back what you rely on with council.add_claim and council.add_evidence. Answer the others with council.submit_critique and council.respond_critique, and improve your own with council.revise_proposal. Pass your lease_token to each. Then call work.complete, without which nothing that you said counts; with nothing to add, call it with the output {"pass": true}. ${KEEP_ALIVE}`,
      };
    case 'vote':
      return {
        prompt:
          'Weigh the proposals in deliberation, with their evidence and critiques, and vote for the best.',
        next_action: `Call council.cast_vote with your lease_token, a rationale, and as choices ${BALLOT_FORMS[node.rule] ?? 'the id of the best proposal'}; or abstain. ${node.self_vote ? '' : 'You may not vote for your own. '}Then call work.complete, without which the vote does not count. ${KEEP_ALIVE}`,
      };
    case 'judge':
      return {
        prompt:
          'Weigh the proposals in deliberation, with their evidence, critiques and any vote, and choose the best.',
        next_action: `Call council.record_decision with your lease_token, the proposal_id of the winner and your rationale. Then call work.complete. ${KEEP_ALIVE}`,
      };
    case 'parallel_group':
      return {
        prompt: `Do the step "${node.key}" for the one element in item, as your role's instructions say. Other agents have the rest.`,
        next_action: COMPLETE,
      };
    default:
      return {
        prompt: `Do the step "${node.key}" as your role's instructions say, building on the run input and on predecessors.`,
        next_action: COMPLETE,
      };
  }
}

export const HAND_IN_CODE =
  'To change the code, check out workspace.commit, apply the artifact of workspace.uncommitted if it has one and then that of workspace.diff, make your edits, upload only those as a git diff --binary with artifact.put, and name that artifact as change_set.';

/** For the work that only runners do. */
export function choreInstructions(kind: string): { prompt: string; next_action: string } {
  return kind === 'join'
    ? {
        prompt: 'Pin workspace.ref if there is no commit yet, and merge workspace.change_sets.',
        next_action: 'Call work.complete, with the whole diff as diff if there are change sets.',
      }
    : {
        prompt: 'Run command in the workspace.',
        next_action: 'Call work.complete with exit_code, passed and output_tail.',
      };
}
