import type { ArtifactView } from '@synod/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { download } from '../api/client.ts';
import { useRead } from '../api/queries.ts';
import { bytes } from '../text/format.ts';
import { isPatch } from '../text/patch.ts';
import { visible } from '../text/visible.ts';
import { Diff } from './diff.tsx';
import { Loaded, Problem } from './states.tsx';
import { Fold, OutsideLink } from './text.tsx';
import { Value } from './value.tsx';

const PREVIEW_BYTES = 1024 * 1024;

/** Saved as bytes of no particular type, so that the browser never opens an agent's page as the console's own. */
async function save(id: string, name: string): Promise<void> {
  const content = await download(id);
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function DownloadButton({
  id,
  name,
  label = 'Download',
}: {
  id: string;
  name: string;
  label?: string;
}): ReactNode {
  const saving = useMutation({ mutationFn: () => save(id, name) });
  return (
    <>
      <button type="button" className="more" onClick={() => saving.mutate()}>
        {label}
      </button>
      <Problem error={saving.error} />
    </>
  );
}

export function Artifact({ of, open }: { of: ArtifactView; open?: boolean }): ReactNode {
  const summary = (
    <>
      {visible(of.name)} <span className="muted">{of.size === null ? 'link' : bytes(of.size)}</span>
    </>
  );
  return (
    <Fold summary={summary} open={open}>
      <div className="stack tight">
        {of.form !== 'uri' && <Preview id={of.artifact_id} />}
        {of.uri ? <OutsideLink uri={of.uri} /> : <DownloadButton id={of.artifact_id} name={of.name} />}
      </div>
    </Fold>
  );
}

export function ArtifactById({ id, open }: { id: string; open?: boolean }): ReactNode {
  const artifact = useRead('getArtifact', { artifact_id: id, limit: 0 });
  return <Loaded from={artifact}>{(found) => <Artifact of={found} open={open} />}</Loaded>;
}

function decoded(base64: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
}

function Preview({ id }: { id: string }): ReactNode {
  const content = useRead('getArtifact', { artifact_id: id, limit: PREVIEW_BYTES });
  return (
    <Loaded from={content}>
      {({ text, base64 = '', next_cursor }) => {
        // A patch of a file that is not UTF-8 is stored as bytes, and can still be read.
        const shown = text ?? (base64.startsWith(btoa('diff --git a')) ? decoded(base64) : undefined);
        if (shown === undefined) return <p className="muted">It is not text.</p>;
        if (next_cursor && isPatch(shown)) return <WholePatch id={id} />;
        return (
          <>
            <Value of={shown} />
            {next_cursor && <p className="muted">Only the first {bytes(PREVIEW_BYTES)} are shown.</p>}
          </>
        );
      }}
    </Loaded>
  );
}

/** A patch that is too long for an answer. Its start alone would hide the files after a large one. */
export function WholePatch({ id }: { id: string }): ReactNode {
  const patch = useQuery({
    queryKey: ['patch', id],
    queryFn: async ({ signal }) => (await download(id, signal)).text(),
    staleTime: 'static',
    gcTime: 0,
  });
  return <Loaded from={patch}>{(text) => <Diff patch={text} />}</Loaded>;
}
