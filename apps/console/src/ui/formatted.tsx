import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { visible } from '../text/visible.ts';
import { OutsideLink } from './text.tsx';

interface Part {
  value?: string;
  children?: Part[];
}

/** It runs on the parsed text, since an entity such as `&#x202e;` becomes its character only then. */
function spellOut(part: Part): void {
  if (part.value) part.value = visible(part.value);
  part.children?.forEach(spellOut);
}

const components: Components = {
  // An agent's headings rank below the page's own.
  h1: 'h3',
  h2: 'h3',
  h4: 'h3',
  h5: 'h3',
  h6: 'h3',
  a: ({ href = '', title = '', children }) =>
    children === href && !title ? (
      <OutsideLink uri={href} />
    ) : (
      <>
        {children} (<OutsideLink uri={href} />
        {title && ` ${visible(title)}`})
      </>
    ),
  // Fetching a picture would tell its host who reads what.
  img: ({ src = '', alt = '', title = '' }) => (
    <>
      Image: {visible(`${alt} ${title}`.trim())} (<OutsideLink uri={src} />)
    </>
  ),
  input: ({ checked }) => (checked ? '☑' : '☐'),
};

/** HTML in the source stays text, and every link shows where it leads. */
export const Formatted = memo(function Formatted({ source }: { source: string }): ReactNode {
  return (
    <div className="formatted">
      <ReactMarkdown
        remarkPlugins={[[remarkGfm, { singleTilde: false }]]}
        rehypePlugins={[() => spellOut]}
        urlTransform={String}
        components={components}
      >
        {source}
      </ReactMarkdown>
    </div>
  );
});
