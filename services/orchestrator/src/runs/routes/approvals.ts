import {
  type Call,
  checkCursor,
  decideApproval,
  decideApprovals,
  getApproval,
  type Input,
  listApprovals,
  listedApproval,
  numberOf,
  type Output,
  pageOf,
  reachOf,
} from '@synod/contracts';
import { authorOf, handle, type Route } from '@synod/eventing';
import { forEachTarget } from '../../bulk.ts';
import type { Orchestrator } from '../../orchestrator.ts';
import { decide } from '../approvals/decide.ts';
import { childTarget, runTarget } from '../engine/runs.ts';
import { approvalOf } from '../lookup.ts';

export function approvalRoutes({ env, runs }: Orchestrator): Route[] {
  async function decideOne(
    input: Input<typeof decideApproval>,
    call: Call,
  ): Promise<Output<typeof decideApproval>> {
    return runs.change(childTarget(reachOf(call), 'approval', input.approval_id), {
      ...authorOf(call),
      decide: (run, nowMs) => decide(run, input, call.caller, nowMs),
      answer: (run) => ({
        ...listedApproval(approvalOf(run, input.approval_id).view),
        run_status: run.status,
      }),
    });
  }

  return [
    handle(getApproval, async ({ approval_id }, call) =>
      runs.read(
        childTarget(reachOf(call), 'approval', approval_id),
        (run) => approvalOf(run, approval_id).view,
      ),
    ),

    handle(decideApproval, decideOne),

    handle(decideApprovals, async ({ approvals, ...verdict }, call) => ({
      results: await forEachTarget(
        env.log,
        approvals,
        ({ approval_id }) => ({ approval_id }),
        async (approval) => {
          const { status } = await decideOne({ ...approval, ...verdict }, call);
          return { status };
        },
      ),
    })),

    // The projector passes on a list that names a run, so that it is fresh.
    handle(listApprovals, async ({ run_id = '', status, team, limit, cursor }, call) => {
      const before = checkCursor(cursor, /^[1-9]\d{0,14}$/);
      return runs.read(runTarget(reachOf(call), run_id), (run) => {
        const matching = run.approvals
          .slice(0, before === undefined ? undefined : Number(before) - 1)
          .map(({ view }) => view)
          .filter((view) => status === undefined || view.status === status)
          .filter(() => team === undefined || team === run.created.team)
          .reverse();
        const { entries, next_cursor } = pageOf(matching, limit, (view) =>
          String(numberOf(view.approval_id)),
        );
        const { title: run_title, harness_key, workspace, labels = {}, by: started_by } = run.created;
        const ofRun = {
          run_title,
          harness_key,
          team: run.created.team,
          project: workspace?.project ?? null,
          labels,
          started_by,
        };
        return { approvals: entries.map((view) => ({ ...listedApproval(view), ...ofRun })), next_cursor };
      });
    }),
  ];
}
