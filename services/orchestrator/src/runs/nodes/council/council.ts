import { type Agent, type JsonObject, Refusal, type RunEvent } from '@synod/contracts';
import type { NodeOf, VoteRule } from '@synod/harness';
import type { Behaviour, Brief } from '../../behaviour.ts';
import type { Run, Step } from '../../state.ts';
import { completeStep, failStep, withdrawItems } from '../../steps/closing.ts';
import { KEEP_ALIVE } from '../../work/instructions.ts';
import { ballotVerdict, decisionIdOf, judgeVerdict, type Verdict } from './decisions.ts';
import { evolveCouncil } from './evolve.ts';
import { openRound, resumeRound, roundRefOf, roundResumed, standingProposalIds } from './rounds.ts';
import { seatedWith, turnOf } from './seats.ts';
import { inSightOf } from './sight.ts';
import {
  type CouncilNode,
  completedTurns,
  debatesOf,
  type Round,
  roundIn,
  seatIn,
  type Turn,
} from './state.ts';
import { councilOutput, seatViewOf, standingsOf } from './views.ts';

const BALLOT_FORMS: Partial<Record<VoteRule, string>> = {
  ranked: 'the proposal ids from best to worst',
  approval: 'the id of every proposal that you would accept',
};

/** What sets one kind of council apart. */
interface Sitting extends Pick<Brief, 'prompt' | 'next_action'> {
  /** Refuses to complete a seat that has not done its part. */
  checkTurn(turn: Turn, output: JsonObject): void;
  afterRound(run: Run, step: Step, round: Round, nowMs: number): RunEvent[];
}

export function debate(node: NodeOf<'debate'>): Behaviour<Round> {
  return {
    ...council(node, {
      prompt: 'Work out the best answer to the run input, together with the other seats of this council.',
      next_action: `If none of deliberation.proposals is yours, call council.submit_proposal. Back what you rely on with council.add_claim and council.add_evidence. Answer the others with council.submit_critique and council.respond_critique, and improve your own with council.revise_proposal. Pass your lease_token to each. Then call work.complete, without which nothing that you said counts; with nothing to add, call it with the output {"pass": true}. ${KEEP_ALIVE}`,
      checkTurn(turn, output) {
        if (output.pass === true || inSightOf(turn).standing.length > 0) return;
        throw new Refusal(
          'proposal.missing',
          'There is no proposal yet, and you have made none.',
          'You still hold the lease. Call council.submit_proposal first, or complete with the output {"pass": true}.',
        );
      },
      afterRound: (run, step, round, nowMs) => afterDebateRound(run, step, node, round, nowMs),
    }),
    // A debate goes on from where it stopped, even between rounds.
    keptOnRetry: ({ own }) => own,
  };
}

export function ballot(node: NodeOf<'vote'>): Behaviour<Round> {
  const sitting = council(node, {
    prompt: 'Weigh the proposals in deliberation, with their evidence and critiques, and vote for the best.',
    next_action: `Call council.cast_vote with your lease_token, a rationale, and as choices ${BALLOT_FORMS[node.rule] ?? 'the id of the best proposal'}; or abstain. ${node.self_vote ? '' : 'You may not vote for your own. '}Then call work.complete, without which the vote does not count. ${KEEP_ALIVE}`,
    checkTurn({ vote }) {
      if (vote) return;
      throw new Refusal(
        'vote.missing',
        'You have not voted.',
        'You still hold the lease. Call council.cast_vote first, with choices or with abstain.',
      );
    },
    afterRound(run, step, round) {
      const verdict = ballotVerdict(round, node);
      return decide(run, step, round, verdict, verdict.outcome);
    },
  });
  return {
    ...sitting,
    advance: (run, step, nowMs) =>
      step.own || standingProposalIds(run, node).length > 0
        ? sitting.advance(run, step, nowMs)
        : failStep(step, { code: 'vote.no_proposals', message: 'There is no proposal to vote on.' }),
    retryFrom: (run, { error }) =>
      error?.code === 'vote.no_proposals' ? lastDebateOf(run, node) : undefined,
    unrouted: {
      undecided: { code: 'vote.undecided', what: 'had no winner' },
      no_quorum: { code: 'vote.no_quorum', what: 'had too few votes' },
    },
  };
}

function lastDebateOf({ latest, flow }: Run, { deliberation }: CouncilNode): string | undefined {
  const debates = [...latest.values()].filter((step) => {
    const node = roundIn(step)?.node;
    return node?.type === 'debate' && node.deliberation === deliberation && flow.hasHadTurn(node.key);
  });
  return debates.sort((a, b) => b.number - a.number)[0]?.node.key;
}

export function judge(node: NodeOf<'judge'>): Behaviour<Round> {
  return council(node, {
    prompt:
      'Weigh the proposals in deliberation, with their evidence, critiques and any vote, and choose the best.',
    next_action: `Call council.record_decision with your lease_token, the proposal_id of the winner and your rationale. Then call work.complete. ${KEEP_ALIVE}`,
    checkTurn({ ruling }) {
      if (ruling) return;
      throw new Refusal(
        'decision.missing',
        'You have not recorded a decision.',
        'You still hold the lease. Call council.record_decision first.',
      );
    },
    afterRound(run, step, round) {
      const error = round.seats[0]?.error;
      if (error) return failStep(step, error);
      return decide(run, step, round, judgeVerdict(round), 'done');
    },
  });
}

function council(
  node: CouncilNode,
  { prompt, next_action, checkTurn, afterRound }: Sitting,
): Behaviour<Round> {
  return {
    advance(run, step, nowMs) {
      const round = step.own;
      if (!round) return openRound(run, step, node, 1, nowMs);
      if (round.closed) return afterRound(run, step, round, nowMs);
      if (round.step !== step) return resumeRound(run, step, round, nowMs);
      // Nobody can take a seat during a pause, so the round gets its time anew afterwards.
      return run.pause && step.live.size > 0 ? [] : closeIfOver(round, nowMs);
    },
    afterPause: (step, nowMs) =>
      step.own?.step === step && !step.own.closed ? [roundResumed(step, step.own, nowMs)] : [],
    evolve: evolveCouncil,
    keptOnRetry: ({ own }) => (own?.closed ? undefined : own),
    // The proposals answer what the debate's seats saw, so whoever weighs them sees that too.
    alsoSees: ({ own }) => (own ? debatesOf(own.deliberation).flatMap(({ step }) => step.sources) : []),
    authors: ({ own }) => (own ? authorsIn(own) : []),
    dueAt: ({ own }) => own?.deadline_at_ms ?? null,
    view: ({ own }) => ({ deliberation_id: own?.deliberation.id ?? null }),
    work: {
      role: node.role,
      timeout_sec: node.timeout_sec,
      // A council only talks, whatever its role's executor may do elsewhere.
      writesCode: false,
      brief: (_run, lease) => ({
        prompt,
        output_schema: null,
        next_action,
        deliberation: seatViewOf(turnOf(lease)),
      }),
      checkOutput: (lease, output) => checkTurn(turnOf(lease), output),
      seatedWith,
      hasSeats: node.type !== 'judge',
      // The next in a seat may be another agent, who must not hear what this one had to say.
      hidesErrors: true,
      // A seat has its own debates in `deliberation`, in its own order.
      covers(_lease, earlier) {
        const other = roundIn(earlier)?.node;
        return other?.type === 'debate' && other.deliberation === node.deliberation;
      },
      claimed(item) {
        const round = seatIn(item)?.round;
        return { round: round?.number, deliberation_id: round?.deliberation.id };
      },
    },
  };
}

/** Its output quotes what was said in any round, also before a retry or in another node. */
function authorsIn(round: Round): Agent[] {
  const members = [
    ...round.deliberation.said.map(({ author }) => author),
    ...completedTurns(round).map(({ member }) => member),
  ];
  return [...new Set(members)].map(({ agent }) => agent);
}

/** A seat that is out of attempts is no longer live, so it counts as absent. */
function closeIfOver({ step, deliberation, number, deadline_at_ms }: Round, nowMs: number): RunEvent[] {
  const isDone = step.live.size === 0;
  if (!isDone && (deadline_at_ms === null || nowMs < deadline_at_ms)) return [];
  const reason = isDone ? 'seats_done' : 'deadline';
  return [
    ...withdrawItems(step),
    { type: 'RoundClosed', ...roundRefOf(step, deliberation.id), round: number, reason },
  ];
}

function afterDebateRound(
  run: Run,
  step: Step,
  node: NodeOf<'debate'>,
  round: Round,
  nowMs: number,
): RunEvent[] {
  const turns = completedTurns(round);
  if (turns.length === 0) {
    if (round.step !== step) return openRound(run, step, node, round.number, nowMs);
    const message = `No seat completed round ${round.number} of the debate.`;
    return failStep(step, { code: 'debate.no_seats', message, details: { round: round.number } });
  }
  const addedNothing = round.number > 1 && turns.every(({ said }) => said.length === 0);
  if (addedNothing || round.number >= node.max_rounds)
    return completeStep(step, 'done', councilOutput(run, round));
  return openRound(run, step, node, round.number + 1, nowMs);
}

function decide(run: Run, step: Step, round: Round, verdict: Verdict, outcome: string): RunEvent[] {
  const ref = roundRefOf(step, round.deliberation.id);
  const decision = {
    type: 'DecisionMade',
    ...ref,
    decision_id: decisionIdOf(run, step),
    ...verdict,
  } as const;
  const standings =
    round.node.type === 'vote' ? { standings: standingsOf(round, decision.tally) } : undefined;
  return [decision, ...completeStep(step, outcome, { ...councilOutput(run, round, decision), ...standings })];
}
