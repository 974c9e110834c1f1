import {
  type Actor,
  BOARD_KEY,
  type BoardEvent,
  type BoardEventOf,
  boardStream,
  type PlanEntry,
} from '@synod/contracts';
import { type Command, type Environment, eventsOf, fromStore, Repository } from '@synod/eventing';
import { checkPlanLinks } from './plan.ts';
import { applyApprovedPlan, type PlanDraft, planIdOf } from './plan-lifecycle.ts';
import {
  type BoardState,
  boardAggregate,
  type HeldNode,
  type HeldPlan,
  heldPlan,
  isTeamsNode,
} from './state.ts';

export interface ApprovedPlan {
  org: string;
  /** 24 hex digits, the same each time this plan is applied. */
  key: string;
  run_id: string;
  team?: string;
  /** From `readPlan`. */
  entries: PlanEntry[];
  confirmed_by: string[];
  actor: Actor;
}

/** Each organisation's board, with its plans. */
export class Board {
  readonly repository: Repository<BoardState, BoardEvent>;

  constructor(private readonly env: Environment) {
    this.repository = new Repository(env, boardAggregate);
  }

  read<Answer>(org: string, look: (board: BoardState) => Answer): Promise<Answer> {
    return this.repository.read(org, BOARD_KEY, look);
  }

  async change<Answer>(command: Omit<Command<BoardState, BoardEvent, Answer>, 'key'>): Promise<Answer> {
    // Every replica writes to a board. Catching up costs the commits missed, where a conflict costs them all.
    await this.read(command.org, () => undefined);
    return this.repository.execute({ ...command, key: BOARD_KEY });
  }

  /** Refuses with `task_plan.invalid` if an entry refers to a node that is not among its team's on the board. */
  checkReferences(org: string, entries: PlanEntry[], team?: string): Promise<void> {
    return this.read(org, (board) => checkPlanLinks(entries, (id) => isTeamsNode(board, id, team)));
  }

  /**
   * Drafts, confirms and applies a plan in one commit, once for its key. It refuses with `task_plan.invalid`,
   * or with `limit.exceeded` if the board is full.
   */
  applyRunPlan(plan: ApprovedPlan): Promise<{ task_plan_id: string; node_ids: string[] }> {
    const { org, actor, run_id, team, entries, confirmed_by } = plan;
    const task_plan_id = planIdOf(plan.key);
    return this.change({
      org,
      actor,
      decide: (board) =>
        applyApprovedPlan(board, { task_plan_id, run_id, team, flow_nodes: entries }, confirmed_by),
      answer: (board) => ({ task_plan_id, node_ids: heldPlan(board, task_plan_id).plan.node_ids }),
    });
  }

  async descriptionOf(org: string, { node, described_in }: HeldNode): Promise<string | null> {
    if (described_in === null) return null;
    const described = (await this.eventsAt(org, described_in)).find(
      (event): event is BoardEventOf<'NodeCreated' | 'NodeChanged'> =>
        'node_id' in event && event.node_id === node.node_id,
    );
    return described?.description ?? null;
  }

  async draftOf(org: string, { plan, drafted_in }: HeldPlan): Promise<PlanDraft> {
    const drafted = (await this.eventsAt(org, drafted_in)).find((event) => event.type === 'PlanDrafted');
    if (!drafted) throw new Error(`The commit that drafted ${plan.task_plan_id} is missing.`);
    return {
      task_plan_id: plan.task_plan_id,
      run_id: plan.run_id,
      team: plan.team,
      flow_nodes: drafted.flow_nodes,
    };
  }

  private async eventsAt(org: string, version: number): Promise<BoardEvent[]> {
    const stream = this.repository.streamOf(org, BOARD_KEY);
    const commits = await fromStore(this.env.log, this.env.events.read(stream, version - 1, 1));
    return commits.flatMap((commit) => eventsOf(boardStream, commit));
  }
}
