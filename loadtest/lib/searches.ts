// What shoppers search for, in the words of the generated catalogue (services/api/src/catalog/seed.sql).
// A query is worked out from its rank, since each of k6's virtual users would hold its own copy of a list.

/** For each shelf: what its products are, and what kinds they come in. */
const SHELVES = [
  ["men's running shoes,men's walking boots,loafers,sneakers", 'leather,suede,canvas,waterproof,knit'],
  ["women's trail shoes,ankle boots,sandals,slippers", 'leather,suede,canvas,waterproof,knit'],
  ['jacket,parka,raincoat,vest', 'down,fleece,waxed,softshell,quilted'],
  ['sweater,t-shirt,hoodie,cardigan', 'merino,cotton,linen,cashmere,ribbed'],
  ['kettle,coffee grinder,teapot,espresso maker', 'steel,copper,glass,ceramic,electric'],
  ['skillet,saucepan,wok,casserole', 'cast iron,enamel,steel,copper,nonstick'],
  ['headphones,speaker,earbuds,turntable', 'wireless,studio,portable,bluetooth,compact'],
  ['screen,keyboard,mouse,webcam', 'ergonomic,gaming,slim,office,compact'],
  ['desk,armchair,bookshelf,stool', 'oak,walnut,bamboo,rattan,folding'],
  ['desk lamp,pendant,lantern,floor lamp', 'brass,paper,dimmable,glass,solar'],
  ['tent,sleeping bag,stove,hammock', 'ultralight,winter,trekking,family,compact'],
  ['backpack,duffel,pannier,satchel', 'canvas,waterproof,recycled,leather,ultralight'],
] as const;

const list = (words: string): string[] => words.split(',');
const pairs = (firsts: string, seconds: string, between: string): string[] =>
  list(firsts).flatMap((first) => list(seconds).map((second) => first + between + second));

const THINGS = SHELVES.flatMap(([things]) => list(things));
const KINDS_OF_THINGS = SHELVES.flatMap(([things, kinds]) => pairs(kinds, things, ' '));
const MODELS = list(
  'aurora,basalt,breeze,canyon,cascade,comet,delta,drift,ember,fjord,granite,harbor,horizon,juno,lagoon,meadow,mesa,nimbus,nomad,oslo,prairie,quartz,sahara,sierra,summit,terra,tundra,vega,willow,zephyr',
);
const BRANDS = pairs(
  'alder,birch,cedar,dun,elm,fern,glen,hazel,iron,juniper,kirk,lark,moss,north,oak,pine,raven,stone,thorn,wren',
  'wood,field,ridge,dale,mark,haven,ford, & sons, works, supply',
  '',
);
/** Search does not cover variants, so these stand for the searches that find nothing. */
const COLOURS = list('black,navy,olive,sand,rust,slate,cream,teal');

/** The broadest are the most popular. A form stands for every combination of one entry from each of its lists. */
const FORMS = [
  [THINGS],
  [KINDS_OF_THINGS],
  [MODELS],
  [BRANDS],
  [COLOURS, THINGS],
  [MODELS, THINGS],
  [MODELS, KINDS_OF_THINGS],
  [BRANDS, THINGS],
].map((lists) => ({ lists, size: lists.reduce((size, { length }) => size * length, 1) }));

export const SEARCH_COUNT = FORMS.reduce((total, { size }) => total + size, 0);

/** A prime that divides no form's size. Stepping by it visits each combination once, and mixes the shelves. */
const STRIDE = 613;

/** Each rank from 1 to `SEARCH_COUNT` has a different query. */
export function searchOfRank(rank: number): string {
  let place = rank - 1;
  for (const { lists, size } of FORMS) {
    if (place < size) return combination(lists, (place * STRIDE) % size);
    place -= size;
  }
  throw new RangeError(`There is no search of rank ${rank}.`);
}

function combination([words = [], ...others]: string[][], n: number): string {
  const word = words[n % words.length] as string;
  return others.length > 0 ? `${word} ${combination(others, Math.floor(n / words.length))}` : word;
}
