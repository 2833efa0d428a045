// What a viewer is looking at, and what they have typed, lives in the address: #view/item?input=value.
import { useEffect, useState } from 'preact/hooks';

type Query = Record<string, string | undefined>;

export interface Address {
  view: string;
  /** What follows the view, such as a lesson's name or two runs' ids. */
  items: string[];
  query: Query;
}

function current(): Address {
  const [path = '', ...query] = location.hash.slice(1).split('?');
  const [view = '', ...items] = path.split('/').filter(Boolean);
  return { view, items, query: Object.fromEntries(new URLSearchParams(query.join('?'))) };
}

export function href(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `#${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

/** Changes the address in place, so that Back skips it. */
export function replace(address: string): void {
  history.replaceState(null, '', address);
  dispatchEvent(new Event('hashchange'));
}

/** Changes some of the query in place. Undefined removes a value. */
export function amend(change: Query): void {
  const { view, items, query } = current();
  replace(href([view || 'live', ...items].join('/'), { ...query, ...change }));
}

/** Where this tab last was at or under `path`, which is a view or one of its items. */
export const lastAt = (path: string): string => sessionStorage.getItem(`#${path}`) ?? href(path);

export function useAddress(): Address {
  const [address, setAddress] = useState(current);
  useEffect(() => {
    function follow(): void {
      const { view, items } = current();
      for (const path of [view, `${view}/${items[0]}`]) sessionStorage.setItem(`#${path}`, location.hash);
      setAddress(current());
    }
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return address;
}
