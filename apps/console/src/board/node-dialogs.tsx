import type { BoardNodeView } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { RunLink } from '../runs/run-link.tsx';
import { words } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { Refused } from '../ui/action.tsx';
import { useAddress } from '../ui/address.ts';
import { ActionDialog, Dialog } from '../ui/dialog.tsx';
import { Field, Select } from '../ui/form.tsx';
import { Facts, Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { StatusMark } from '../ui/status.tsx';
import { Text } from '../ui/text.tsx';

export const STATUSES: BoardNodeView['status'][] = ['todo', 'in_progress', 'done', 'cancelled'];
export const KINDS: BoardNodeView['kind'][] = ['task', 'bug', 'feature', 'epic', 'doc'];

const optionsOf = (names: string[]): [string, string][] => names.map((name) => [name, words(name)]);

export function NodeDialog({ id, close }: { id: string; close(): void }): ReactNode {
  const node = useRead('getBoardNode', { node_id: id }, { live: true });
  return (
    <Dialog title={visible(node.data?.title ?? 'Node')} onClose={close}>
      <Loaded from={node}>{(found) => <NodeDetails node={found} />}</Loaded>
    </Dialog>
  );
}

function NodeDetails({ node }: { node: BoardNodeView }): ReactNode {
  const { node_id, parent_id, run_id } = node;
  const update = useAction('updateBoardNode', `move “${node.title}”`);
  const parts = useRead('listBoardNodes', { parent_id: node_id, limit: 100 }).data?.nodes ?? [];
  const related = {
    'Part of': parent_id ? [parent_id] : [],
    'Depends on': node.depends_on,
    Parts: parts.map((part) => part.node_id),
  };
  return (
    <div className="stack">
      {node.description && <Text>{node.description}</Text>}
      <Facts strip of={{ Kind: words(node.kind), 'Made by': run_id && <RunLink id={run_id} /> }} />
      <Field label="Status">
        <Select
          disabled={!update.isOffered}
          value={node.status}
          options={optionsOf(STATUSES)}
          onChange={(status) => update.send({ node_id, status: status as BoardNodeView['status'] })}
        />
      </Field>
      <Refused action={update} />
      {Object.entries(related).map(
        ([title, ids]) =>
          ids.length > 0 && (
            <Section key={title} title={title}>
              {ids.map((id) => (
                <NodeLink key={id} id={id} />
              ))}
            </Section>
          ),
      )}
    </div>
  );
}

function NodeLink({ id }: { id: string }): ReactNode {
  const address = useAddress();
  const node = useRead('getBoardNode', { node_id: id }).data;
  return (
    <Link replace href={address.with({ node: id })} className="row">
      {node && <StatusMark of={node.status} />}
      {visible(node?.title ?? id)}
    </Link>
  );
}

export function NewNodeDialog({ close }: { close(): void }): ReactNode {
  const [node, setNode, forget] = useKept('new node', {
    title: '',
    kind: 'task' as BoardNodeView['kind'],
    description: '',
  });
  const create = useAction('createBoardNode', 'add the node', () => {
    forget();
    close();
  });
  const submit = (): unknown => create.send({ ...node, description: node.description || undefined });
  return (
    <ActionDialog title="New node" verb="Add" action={create} onClose={close} onSubmit={submit}>
      <Field label="Title" name="title">
        <input
          required
          value={node.title}
          maxLength={1000}
          onChange={(event) => setNode({ ...node, title: event.target.value })}
        />
      </Field>
      <Field label="Kind">
        <Select
          value={node.kind}
          options={optionsOf(KINDS)}
          onChange={(kind) => setNode({ ...node, kind: kind as BoardNodeView['kind'] })}
        />
      </Field>
      <Field label="Description" optional>
        <textarea
          rows={4}
          value={node.description}
          onChange={(event) => setNode({ ...node, description: event.target.value })}
        />
      </Field>
    </ActionDialog>
  );
}
