import * as deciders from '../runs/nodes/council/contributions.ts';
import { rule, vote } from '../runs/nodes/council/decisions.ts';
import { turnOf } from '../runs/nodes/council/seats.ts';
import { deliberationsOf } from '../runs/nodes/council/state.ts';
import { fullRecord, recordForSeat } from '../runs/nodes/council/views.ts';
import { harness, Scenario } from './scenario.ts';

const contributions = { ...deciders };

/** A debate, a vote and, after a tie, a judge, on one deliberation. */
export function councilHarness({ debate = {}, ballot = {}, judge = {}, role = {}, policies = {} } = {}) {
  const node = (type, roleKey, config) => ({
    type,
    role: roleKey,
    config: { deliberation_key: 'd', ...config },
  });
  return harness(
    {
      debate: node('debate', 'member', debate),
      vote: node('vote', 'member', ballot),
      judge: node('judge', 'chair', judge),
      done: 'end',
    },
    'debate>vote vote>done vote>judge:undecided judge>done',
    { roles: { member: { min_instances: 3, ...role }, chair: {} }, policies },
  );
}

/** A scenario whose agents sit on a council. A proposal's id is its summary. */
export class Council extends Scenario {
  private ids = 0;

  constructor(options = {}, document = councilHarness(options)) {
    super(document);
  }

  get record() {
    return fullRecord(this.run, deliberationsOf(this.run)[0]);
  }

  seat(agent_id, who = {}) {
    return this.claim({ agent_id, ...who });
  }

  seenBy(seat) {
    let seen: unknown;
    this.from(seat, (lease, run) => {
      seen = recordForSeat(run, turnOf(lease));
      return [];
    });
    return seen;
  }

  /** Calls a decider of contributions.ts, and returns the id of what it makes. */
  say(seat, verb, input, id = `id-${++this.ids}`) {
    this.from(seat, (lease) => contributions[verb](lease, input, id));
    return id;
  }

  propose(seat, summary) {
    return this.say(seat, 'propose', { summary }, summary);
  }

  vote(seat, choices, rationale = undefined) {
    this.from(seat, (lease) => vote(lease, { choices, abstain: choices.length === 0, rationale }));
  }

  rule(seat, proposal_id, rationale = 'Because.') {
    this.from(seat, (lease) => rule(lease, { proposal_id, rationale }));
  }

  /** Each agent takes a seat, acts in it and completes. */
  round(agents, act = (_seat, _agent) => {}) {
    for (const agent of agents) {
      const seat = this.seat(agent);
      act(seat, agent);
      this.complete(seat);
    }
    return this;
  }

  /** The agents a, b and c propose A, B and C. */
  proposeAll() {
    return this.round('abc', (seat, agent) => this.propose(seat, agent.toUpperCase()));
  }

  /** Votes by agent, each a string of proposals such as "BA". An empty one abstains. */
  voteAll(votes) {
    return this.round(Object.keys(votes), (seat, agent) =>
      this.vote(seat, [...votes[agent]], `${agent} says so.`),
    );
  }
}
