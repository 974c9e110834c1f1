import type { HarnessView, VersionSummary } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { counted } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import type { Option } from '../ui/controls.tsx';
import { Notice } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';

/** Of the published versions, one is live and the others are replaced. */
function standingOf({ live, status }: VersionSummary): string {
  if (status !== 'published') return status;
  return live ? 'live' : 'replaced';
}

export function VersionStatus({ of }: { of: VersionSummary }): ReactNode {
  return of.live ? <Status of="published" label="Live" /> : <Status of={standingOf(of)} />;
}

export function versionOptions(versions: VersionSummary[]): Option[] {
  return versions
    .toReversed()
    .map((one) => [String(one.version), `Version ${one.version} (${standingOf(one)})`]);
}

/** A draft that began from another version than the live one, whose changes it would undo. */
export function isStale(
  { published_version }: HarnessView,
  { status, base_version }: VersionSummary,
): boolean {
  return status === 'draft' && base_version !== (published_version ?? 0);
}

function hrefOf({ harness_id, version }: VersionSummary): string {
  return `/harnesses/${harness_id}?version=${version}&tab=changes`;
}

const columns: Column<VersionSummary>[] = [
  { heading: 'Version', width: '1fr', cell: ({ version }) => `Version ${version}` },
  { heading: 'Status', width: '110px', cell: (version) => <VersionStatus of={version} /> },
  { heading: 'Written by', width: '2fr', minor: true, cell: ({ created_by }) => created_by },
  { heading: 'Published by', width: '2fr', minor: true, cell: ({ published_by }) => published_by },
  { heading: 'Created', width: '90px', cell: ({ created_at }) => <When at={created_at} /> },
];

export function VersionsTable({ versions }: { versions: VersionSummary[] }): ReactNode {
  const list = { data: versions.toReversed(), error: null, refetch() {} };
  return <Table label="Versions" list={list} columns={columns} hrefOf={hrefOf} empty={null} />;
}

/** Points to the newest draft among the versions after the live one. */
export function WaitingDraft({ harness }: { harness: HarnessView }): ReactNode {
  const drafts = harness.versions
    .slice(harness.published_version ?? 0)
    .filter(({ status }) => status === 'draft');
  const newest = drafts.at(-1);
  if (!newest) return null;
  return (
    <Notice
      tone="waiting"
      title={`${counted(drafts.length, 'draft')} since this version.`}
      action={
        <Link href={hrefOf(newest)} className="button">
          Open version {newest.version}
        </Link>
      }
    >
      The newest is by {visible(newest.created_by)}.
    </Notice>
  );
}
