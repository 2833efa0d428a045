import { pathIn } from './log/names.ts';
import { plain } from './quote.ts';

export interface Route {
  pattern: string;
  keys: number;
  reads: number;
  readsSaved: number;
}

/** A number, a UUID or a hash, perhaps with a file's extension after it. */
const ID = /(?<=^|\/)(?:\d+|(?=[a-f-]*\d)[\da-f-]{12,})(?=\.\w+$|\/|$)/gi;
/** More different words than this at one place in a path are names of things, and not routes. */
const MAX_WORDS = 20;
/** The first place may have many, since every route of a service branches there. */
const MAX_FIRST_WORDS = 200;
const MAX_DEPTH = 6;

/** Groups keys by the pattern of their path, such as /products/:id or /blog/:name, most reads saved first. */
export function routesOf(targets: string[], reads: Uint32Array, hits: Uint32Array): Route[] {
  const shapes = new Map<string, Route>();
  for (const [key, target] of targets.entries()) {
    const pattern = pathIn(target).replace(ID, ':id');
    add(shapes, { pattern, keys: 1, reads: reads[key] as number, readsSaved: hits[key] as number });
  }
  const routes = new Map<string, Route>();

  /** `prefix` is the pattern so far, and each member's `pattern` is what is left of its own. */
  function descend(members: Route[], prefix: string, depth: number): void {
    const limit = prefix.length > 1 ? MAX_WORDS : MAX_FIRST_WORDS;
    const firstWord = ({ pattern }: Route): string => pattern.split('/', 1)[0] as string;
    const words = new Set<string>();
    const areNames = members.some((member) => words.add(firstWord(member)).size > limit);
    const below = new Map<string, Route[]>();

    for (const member of members) {
      const own = firstWord(member);
      const word = areNames && own !== '' && own !== ':id' ? ':name' : own;
      const goesOn = own.length < member.pattern.length;
      member.pattern = member.pattern.slice(own.length + 1);
      if (!goesOn || depth === MAX_DEPTH) add(routes, { ...member, pattern: prefix + word + (goesOn ? '/…' : '') });
      else if (!below.get(word)?.push(member)) below.set(word, [member]);
    }
    for (const [word, rest] of below) descend(rest, `${prefix}${word}/`, depth + 1);
  }

  descend([...shapes.values()], '', 0);
  return [...routes.values()]
    .sort((a, b) => b.readsSaved - a.readsSaved || b.reads - a.reads || (a.pattern < b.pattern ? -1 : 1))
    .map((route) => ({ ...route, pattern: plain(route.pattern, 60) }));
}

function add(routes: Map<string, Route>, route: Route): void {
  const total = routes.get(route.pattern);
  if (!total) routes.set(route.pattern, route);
  else {
    total.keys += route.keys;
    total.reads += route.reads;
    total.readsSaved += route.readsSaved;
  }
}
