import type { BoardNodeSummary } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useList, useRead } from '../api/queries.ts';
import { TeamFilter, useTeamFilter } from '../teams/choice.tsx';
import { counted, words } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { useAddress } from '../ui/address.ts';
import { Opener } from '../ui/dialog.tsx';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Status, StatusMark } from '../ui/status.tsx';
import { Filter } from '../ui/tabs.tsx';
import { KINDS, NewNodeDialog, NodeDialog, STATUSES } from './node-dialogs.tsx';
import { Plans } from './plans.tsx';
import './board.css';

export function BoardPage(): ReactNode {
  const address = useAddress();
  const nodeId = address.param('node');
  const [lastId, setLastId] = useState(nodeId);
  if (nodeId && nodeId !== lastId) setLastId(nodeId);
  const last = useRead('getBoardNode', { node_id: lastId ?? '' }, { live: true, enabled: !!lastId }).data;
  const actions = (
    <>
      <Filter param="kind" options={KINDS} />
      <TeamFilter />
      <Opener label="New node" needs="createBoardNode" kind="primary">
        {(close) => (
          <NewNodeDialog
            close={close}
            onAdded={(added) => added.kind === address.param('kind') || address.change({ kind: undefined })}
          />
        )}
      </Opener>
    </>
  );
  return (
    <Page title="Board" actions={actions}>
      <Plans status="draft" />
      <Plans status="confirmed" />
      <div className="board">
        {STATUSES.map((status) => (
          <Column key={status} status={status} pinned={last} />
        ))}
      </div>
      {nodeId && <NodeDialog key={nodeId} id={nodeId} close={() => address.change({ node: undefined })} />}
    </Page>
  );
}

/** The node that was last opened is pinned, so that a move far down a long column does not hide it. */
function Column({
  status,
  pinned,
}: {
  status: BoardNodeSummary['status'];
  pinned?: BoardNodeSummary;
}): ReactNode {
  const address = useAddress();
  const kind = address.param('kind') as BoardNodeSummary['kind'] | undefined;
  const list = useList(
    'listBoardNodes',
    { status, kind, team: useTeamFilter(), newest_first: true, limit: 50 },
    'nodes',
  );
  const withPinned = (nodes: BoardNodeSummary[]): BoardNodeSummary[] =>
    list.loadMore && pinned?.status === status && !nodes.some(({ node_id }) => node_id === pinned.node_id)
      ? [pinned, ...nodes]
      : nodes;
  return (
    <section className="column stack tight" aria-label={words(status)}>
      <header className="row">
        <StatusMark of={status} />
        <h2>{words(status)}</h2>
        <span className="muted">{list.data && `${list.data.length}${list.loadMore ? '+' : ''}`}</span>
      </header>
      <Loaded from={list}>
        {(nodes) =>
          nodes.length === 0 ? (
            <p className="muted small">Nothing here.</p>
          ) : (
            withPinned(nodes).map((node) => (
              <Link
                key={node.node_id}
                replace
                href={address.with({ node: node.node_id })}
                className="card stack tight"
                data-row
              >
                {visible(node.title)}
                <span className="row wrap">
                  <span className="tag">{node.kind}</span>
                  {node.team && <span className="tag">{node.team}</span>}
                  {node.ready && <Status of="done" label="Ready" />}
                  {status === 'todo' && !node.ready && (
                    <Status of="pending" label={`Follows ${counted(node.depends_on.length, 'node')}`} />
                  )}
                </span>
              </Link>
            ))
          )
        }
      </Loaded>
      {list.loadMore && (
        <button type="button" className="more" onClick={list.loadMore}>
          Show more
        </button>
      )}
    </section>
  );
}
