import markdownIt, { type Token } from 'markdown-it';
import { createElement, Fragment, memo, type ReactNode } from 'react';
import { visible } from '../text/visible.ts';
import { OutsideLink, Text } from './text.tsx';

/** The parser drops what is nested much deeper, and nobody means it. */
const DEEPEST = 20;

// Its time is linear in the text's length, whatever an agent writes.
const parser = markdownIt({ html: false, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

function isTooDeep(tokens: Token[]): boolean {
  return tokens.some(({ level, children }) => level > DEEPEST || (children && isTooDeep(children)));
}

/** Tokens become elements and never HTML, so nothing in the source can be more than text. */
function elementsOf(tokens: Token[]): ReactNode {
  const open: { token?: Token; children: ReactNode[] }[] = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push({ token, children: [] });
    } else {
      const closed = token.nesting === -1 ? open.pop() : undefined;
      open.at(-1)?.children.push(closed?.token ? around(closed.token, closed.children) : leafOf(token));
    }
  }
  return createElement(Fragment, null, ...(open[0]?.children ?? []));
}

function around(token: Token, children: ReactNode[]): ReactNode {
  const content = createElement(Fragment, null, ...children);
  if (token.hidden) return content;
  if (token.type === 'link_open') return linkOf(token, 'href', token.info === 'auto' ? null : content);
  // An agent's headings rank below the page's own.
  if (token.type === 'heading_open') return <h3>{content}</h3>;
  return createElement(token.tag, { start: token.attrGet('start') ?? undefined }, content);
}

function leafOf(token: Token): ReactNode {
  const text = visible(token.content);
  switch (token.type) {
    case 'inline':
      return elementsOf(token.children ?? []);
    case 'code_inline':
      return <code>{text}</code>;
    case 'code_block':
    case 'fence':
      return <pre data-language={visible(token.info) || undefined}>{text}</pre>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    // Fetching a picture would tell its host who reads what.
    case 'image':
      return linkOf(token, 'src', `Image: ${text}`);
    default:
      return text;
  }
}

/** Every link shows where it leads. */
function linkOf(token: Token, attribute: string, label: ReactNode): ReactNode {
  const link = <OutsideLink uri={String(token.attrGet(attribute))} />;
  const title = token.attrGet('title');
  if (label === null) return link;
  return (
    <>
      {label} ({link}
      {title && ` ${visible(String(title))}`})
    </>
  );
}

export const Formatted = memo(function Formatted({ source }: { source: string }): ReactNode {
  const tokens = parser.parse(source, {});
  return isTooDeep(tokens) ? <Text>{source}</Text> : <div className="formatted">{elementsOf(tokens)}</div>;
});
