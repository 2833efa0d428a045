import { hash } from 'node:crypto';

/** Says which node holds a key. */
export type Placement<Node> = (key: string) => Node;

/** Enough virtual nodes that the fullest node holds under 1.1 times the mean. */
const POINTS_PER_NODE = 2000;

/** MD5 as 32 hex digits, which sort as the 128-bit integer does. */
const positionOf = (text: string): string => hash('md5', text);

/** Consistent hashing: a key belongs to the next point above it, so a new node takes only its own share. */
export function ring<Node>(nodes: Map<string, Node>, pointsPerNode = POINTS_PER_NODE): Placement<Node> {
  const points = [...nodes]
    .flatMap(([name, node]) =>
      Array.from({ length: pointsPerNode }, (_, n) => ({ at: positionOf(`${name}#${n}`), node })),
    )
    .sort((a, b) => (a.at < b.at ? -1 : 1));
  const point = (index: number): { at: string; node: Node } =>
    points[index % points.length] as { at: string; node: Node };

  return (key) => {
    const position = positionOf(key);
    let [low, high] = [0, points.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (point(middle).at > position) high = middle;
      else low = middle + 1;
    }
    return point(low).node;
  };
}
