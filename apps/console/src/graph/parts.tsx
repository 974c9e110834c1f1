import { type Edge, type EdgeProps, Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import type { ReactNode } from 'react';
import { visible } from '../text/visible.ts';
import { StatusMark, toneOf } from '../ui/status.tsx';
import type { NodeState } from './graph.tsx';
import type { Layout } from './layout.ts';
import type { OutlineNode } from './outline.ts';

export type StepNode = Node<{ node: OutlineNode; state?: NodeState; isSelected: boolean; select?(): void }>;
export type StepEdge = Edge<{ edge: Layout['edges'][number]; isTaken: boolean }>;

export function NodeBox({ data: { node, state, isSelected, select } }: NodeProps<StepNode>): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <button
        type="button"
        className="node"
        data-tone={state && toneOf(state.status)}
        aria-pressed={isSelected}
        title={node.key}
        onClick={select}
      >
        {state && <StatusMark of={state.status} />}
        <span className="grow">
          <strong className="clip">{visible(node.key)}</strong>
          <span className="row muted small">
            <span className="clip grow">
              {visible(
                node.role ?? (node.harness && `runs ${node.harness}`) ?? node.type.replaceAll('_', ' '),
              )}
            </span>
            {state?.note}
          </span>
        </span>
      </button>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

export function EdgeLine({ data }: EdgeProps<StepEdge>): ReactNode {
  if (!data) return null;
  const { path, label, on } = data.edge;
  return (
    <g className="edge" data-taken={data.isTaken} data-on={on}>
      <path d={path} markerEnd={`url(#arrow-${data.isTaken})`} />
      {on && (
        <text x={label.x} y={label.y}>
          {visible(on)}
        </text>
      )}
    </g>
  );
}

export function Arrowheads(): ReactNode {
  return (
    <svg className="arrowheads" aria-hidden="true">
      {[true, false].map((isTaken) => (
        <marker
          key={String(isTaken)}
          id={`arrow-${isTaken}`}
          data-taken={isTaken}
          viewBox="0 0 8 8"
          refX="8"
          refY="4"
          markerWidth="5"
          markerHeight="5"
          orient="auto"
        >
          <path d="M0 0l8 4-8 4z" />
        </marker>
      ))}
    </svg>
  );
}
