import {
  applyTaskPlan,
  type BoardEvent,
  type Call,
  confirmTaskPlan,
  createBoardNode,
  createTaskPlan,
  discardTaskPlan,
  getBoardNode,
  getTaskPlan,
  type Json,
  nodeSummary,
  type Reach,
  reachOf,
  type TaskPlanSummary,
  teamFor,
  updateBoardNode,
} from '@synod/contracts';
import { authorOf, handle, idempotencyOf, type Route } from '@synod/eventing';
import type { Orchestrator } from '../orchestrator.ts';
import { createNode, nodeIdOf, updateNode } from './nodes.ts';
import { readPlan } from './plan.ts';
import { applyPlan, confirmPlan, discardPlan, draftPlan, planIdOf } from './plan-lifecycle.ts';
import { type BoardState, heldNode, heldPlan } from './state.ts';

export function boardRoutes(orchestrator: Orchestrator): Route[] {
  return [...nodeRoutes(orchestrator), ...planRoutes(orchestrator)];
}

function commandOf(call: Call) {
  return { org: call.caller.org, ...authorOf(call) };
}

function lookAt(state: BoardState, nodeId: string, reach?: Reach) {
  const held = heldNode(state, nodeId, reach);
  return { held, summary: nodeSummary(held.node, state.nodes) };
}

function nodeRoutes({ board }: Orchestrator): Route[] {
  return [
    handle(getBoardNode, async ({ node_id }, call) => {
      const { org } = call.caller;
      const { held, summary } = await board.read(org, (state) => lookAt(state, node_id, reachOf(call)));
      return { ...summary, description: await board.descriptionOf(org, held) };
    }),

    handle(createBoardNode, (input, call) => {
      const nodeId = nodeIdOf(call.key, 0);
      return board.change({
        ...commandOf(call),
        idempotency: idempotencyOf(call, input),
        decide: (state) =>
          createNode(state, nodeId, { ...input, team: teamFor(call, input.team) }, reachOf(call)),
        answer: (state) => ({ ...lookAt(state, nodeId).summary, description: input.description ?? null }),
      });
    }),

    handle(updateBoardNode, async (input, call) => {
      const { held, summary } = await board.change({
        ...commandOf(call),
        decide: (state) => updateNode(state, input, reachOf(call)),
        answer: (state) => lookAt(state, input.node_id),
      });
      return {
        ...summary,
        description: input.description ?? (await board.descriptionOf(call.caller.org, held)),
      };
    }),
  ];
}

function planRoutes(orchestrator: Orchestrator): Route[] {
  const { board } = orchestrator;
  const change = (
    call: Call,
    id: string,
    decide: (state: BoardState) => BoardEvent[],
  ): Promise<TaskPlanSummary> =>
    board.change({
      ...commandOf(call),
      decide(state) {
        heldPlan(state, id, reachOf(call));
        return decide(state);
      },
      answer: (state) => heldPlan(state, id).plan,
    });

  return [
    handle(createTaskPlan, async (input, call) => {
      const flow_nodes = readPlan(input.flow_nodes as Json);
      const idempotency = idempotencyOf(call, input);
      // A repeat gets its answer even when its lease has ended since.
      const first = await board.repository.firstAnswer(call.caller.org, idempotency);
      if (first !== undefined) return first as TaskPlanSummary;
      const { actor, run_id, team } = await orchestrator.origins.of(call, input, ['operator']);
      const task_plan_id = planIdOf(call.key);
      return board.change({
        ...commandOf(call),
        actor,
        idempotency,
        decide: (state) => draftPlan(state, { task_plan_id, run_id, team, flow_nodes }),
        answer: (state) => heldPlan(state, task_plan_id).plan,
      });
    }),

    handle(getTaskPlan, async ({ task_plan_id }, call) => {
      const { org } = call.caller;
      const held = await board.read(org, (state) => heldPlan(state, task_plan_id, reachOf(call)));
      return { ...held.plan, flow_nodes: (await board.draftOf(org, held)).flow_nodes };
    }),

    handle(confirmTaskPlan, ({ task_plan_id }, call) =>
      change(call, task_plan_id, (state) => confirmPlan(state, task_plan_id, call.caller.principal)),
    ),

    handle(discardTaskPlan, ({ task_plan_id }, call) =>
      change(call, task_plan_id, (state) => discardPlan(state, task_plan_id)),
    ),

    handle(applyTaskPlan, async ({ task_plan_id }, call) => {
      const { org } = call.caller;
      const draft = await board.draftOf(
        org,
        await board.read(org, (state) => heldPlan(state, task_plan_id, reachOf(call))),
      );
      return change(call, task_plan_id, (state) => applyPlan(state, draft));
    }),
  ];
}
