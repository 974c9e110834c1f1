import type { BoardNodeView } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { RunLink } from '../runs/run-link.tsx';
import { useTeamChoice } from '../teams/choice.tsx';
import { words } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { useAddress } from '../ui/address.ts';
import { type Option, SelectField, TextField } from '../ui/controls.tsx';
import { ActionDialog, Dialog, Opener } from '../ui/dialog.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Facts, Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { StatusMark } from '../ui/status.tsx';

export const STATUSES: BoardNodeView['status'][] = ['todo', 'in_progress', 'done', 'cancelled'];
export const KINDS: BoardNodeView['kind'][] = ['task', 'bug', 'feature', 'epic', 'doc'];

type Content = Pick<BoardNodeView, 'title' | 'kind'> & { description: string };

const BLANK: Content = { title: '', kind: 'task', description: '' };
const optionsOf = (names: string[]): Option[] => names.map((name) => [name, words(name)]);

export function NodeDialog({ id, close }: { id: string; close(): void }): ReactNode {
  const node = useRead('getBoardNode', { node_id: id }, { live: true });
  return (
    <Dialog title={node.data?.title ?? 'Node'} onClose={close}>
      <Loaded from={node}>{(found) => <NodeDetails node={found} />}</Loaded>
    </Dialog>
  );
}

function NodeDetails({ node }: { node: BoardNodeView }): ReactNode {
  const { node_id, parent_id, run_id } = node;
  const parts =
    useRead('listBoardNodes', { parent_id: node_id, limit: 1000 }, { live: true }).data?.nodes ?? [];
  const related = { 'Part of': parent_id ? [parent_id] : [], 'Depends on': node.depends_on };
  return (
    <div className="stack">
      {node.description && <Markdown>{node.description}</Markdown>}
      <Facts
        strip
        of={{ Kind: words(node.kind), Team: node.team, 'Made by': run_id && <RunLink id={run_id} /> }}
      />
      <Move node={node} />
      {Object.entries(related).map(
        ([title, ids]) =>
          ids.length > 0 && (
            <Section key={title} title={title}>
              {ids.map((id) => (
                <LinkById key={id} id={id} />
              ))}
            </Section>
          ),
      )}
      {parts.length > 0 && (
        <Section title="Parts">
          {parts.map((part) => (
            <NodeLink key={part.node_id} node={part} />
          ))}
        </Section>
      )}
      <div className="row end">
        <Opener label="Edit" needs="updateBoardNode">
          {(close) => <EditDialog node={node} close={close} />}
        </Opener>
      </div>
    </div>
  );
}

/** Arrow keys pass through the statuses between, so a choice is a move only once it is confirmed. */
function Move({ node: { node_id, title, status } }: { node: BoardNodeView }): ReactNode {
  const [chosen, setChosen] = useState<BoardNodeView['status']>();
  const move = useAction('updateBoardNode', `move “${title}”`);
  if (!move.isOffered) return <Facts strip of={{ Status: words(status) }} />;
  const isChanged = chosen !== undefined && chosen !== status;
  return (
    <>
      <div className="row bottom">
        <SelectField<typeof status>
          label="Status"
          value={chosen ?? status}
          options={optionsOf(STATUSES)}
          onChange={setChosen}
        />
        <ActionButton
          action={move}
          kind="primary"
          expected
          disabled={!isChanged}
          onClick={() => move.send({ node_id, status: chosen })}
        >
          Move
        </ActionButton>
      </div>
      <Refused action={move} />
    </>
  );
}

function LinkById({ id }: { id: string }): ReactNode {
  const node = useRead('getBoardNode', { node_id: id }).data;
  return node ? <NodeLink node={node} /> : <code>{id}</code>;
}

function NodeLink({ node }: { node: Pick<BoardNodeView, 'node_id' | 'title' | 'status'> }): ReactNode {
  return (
    <Link replace href={useAddress().with({ node: node.node_id })} className="row">
      <StatusMark of={node.status} />
      {visible(node.title)}
    </Link>
  );
}

function ContentFields({
  of,
  onChange,
}: {
  of: Content;
  onChange(change: Partial<Content>): void;
}): ReactNode {
  return (
    <>
      <TextField
        label="Title"
        name="title"
        required
        maxLength={1000}
        value={of.title}
        onChange={(text) => onChange({ title: text })}
      />
      <SelectField
        label="Kind"
        value={of.kind}
        options={optionsOf(KINDS)}
        onChange={(kind) => onChange({ kind })}
      />
      <TextField
        label="Description"
        name="description"
        optional
        rows={4}
        value={of.description}
        onChange={(text) => onChange({ description: text })}
      />
    </>
  );
}

export function NewNodeDialog({
  close,
  onAdded,
}: {
  close(): void;
  onAdded(node: BoardNodeView): void;
}): ReactNode {
  const [node, setNode, forget] = useKept('new node', BLANK);
  const create = useAction('createBoardNode', 'add the node', (added) => {
    forget();
    if (location.pathname === '/board') onAdded(added);
    close();
  });
  const { team, field: teamField } = useTeamChoice('operator');
  const submit = (): unknown => create.send({ ...node, team, description: node.description || undefined });
  return (
    <ActionDialog title="New node" verb="Add" action={create} onClose={close} onSubmit={submit}>
      <ContentFields of={node} onChange={(change) => setNode({ ...node, ...change })} />
      {teamField}
    </ActionDialog>
  );
}

/** It sends only the fields that were edited, so another's change to the rest stays. */
function EditDialog({ node, close }: { node: BoardNodeView; close(): void }): ReactNode {
  const { node_id, title, kind, description } = node;
  const [edits, setEdits, forget] = useKept<Partial<Content>>(`node ${node_id}`, {});
  const save = useAction('updateBoardNode', `change “${title}”`, () => {
    forget();
    close();
  });
  return (
    <ActionDialog
      title="Edit node"
      verb="Save"
      action={save}
      onClose={close}
      onSubmit={() => save.send({ node_id, ...edits })}
    >
      <ContentFields
        of={{ title, kind, description: description ?? '', ...edits }}
        onChange={(change) => setEdits({ ...edits, ...change })}
      />
    </ActionDialog>
  );
}
