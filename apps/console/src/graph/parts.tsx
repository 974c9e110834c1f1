import {
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
  useReactFlow,
} from '@xyflow/react';
import type { FocusEvent, ReactNode } from 'react';
import { visible } from '../text/visible.ts';
import { StatusMark, toneOf } from '../ui/status.tsx';
import type { NodeState } from './graph.tsx';
import { type Layout, NODE_SIZE } from './layout.ts';

export type StepNode = Node<{
  node: Layout['nodes'][number];
  state?: NodeState;
  isSelected: boolean;
  select?(): void;
}>;
export type StepEdge = Edge<{ edge: Layout['edges'][number]; isTaken: boolean }>;

export function NodeBox({ data: { node, state, isSelected, select } }: NodeProps<StepNode>): ReactNode {
  const { getViewport, setCenter } = useReactFlow();
  /** The keyboard cannot drag the picture, and the browser cannot scroll it. */
  function reveal({ currentTarget: button }: FocusEvent<HTMLElement>): void {
    const frame = button.closest('.graph');
    if (!frame || !button.matches(':focus-visible')) return;
    const { x, y, zoom } = getViewport();
    const [left, top] = [x + node.x * zoom, y + node.y * zoom];
    const [right, bottom] = [left + NODE_SIZE.width * zoom, top + NODE_SIZE.height * zoom];
    if (left < 0 || top < 0 || right > frame.clientWidth || bottom > frame.clientHeight)
      void setCenter(node.x + NODE_SIZE.width / 2, node.y + NODE_SIZE.height / 2, { zoom });
  }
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
        onFocus={reveal}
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
