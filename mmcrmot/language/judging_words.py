"""Words that judge character, belief or intent. Commas separate them; * is any ending."""

# ruff: noqa: RUF001

NOUNS = (
    "thief, thieves, shoplifter, pickpocket, burglar, robber, mugger, looter, bandit, crook, "
    "criminal, felon, convict, ex con, offender, culprit, suspect, perpetrator, perp, accomplice, "
    "wrongdoer, evildoer, lawbreaker, delinquent, fugitive, outlaw, intruder, trespasser, prowler, "
    "loiterer, lurker, stalker, vandal, arsonist, attacker, assailant, aggressor, abuser, bully, "
    "murderer, killer, assassin, kidnapper, abductor, rapist, molester, predator, pervert, "
    "paedophile, pedophile, terrorist, extremist, hijacker, carjacker, spy, spies, traitor, "
    "smuggler, trafficker, drug dealer, dealer, addict, junkie, drunkard, alcoholic, gangster, "
    "gang member, mobster, thug, hooligan, hoodlum, rioter, troublemaker, trouble maker, "
    "ringleader, villain, scoundrel, rogue, liar, cheat, cheater, fraud, fraudster, scammer, "
    "swindler, con artist, con man, impostor, imposter, fare dodger, fare evader, creep, weirdo, "
    "psycho, psychopath, lunatic, maniac, idiot, moron, loser, slacker, coward, lowlife, "
    "prostitute, illegal immigrant, threat, menace, security risk, person of interest, "
    "gay, lesbian, homosexual, bisexual, heterosexual, transgender, muslim, jew, christian, "
    "catholic, protestant, hindu, atheist, communist, fascist, racist, immigrant, migrant, refugee"
)

QUALITIES = (
    "suspicious, suspected, sus, dangerous, threatening, menacing, sinister, malicious, "
    "malevolent, evil, wicked, villainous, nefarious, guilty, innocent, dishonest, honest, "
    "untrustworthy, trustworthy, unreliable, deceitful, devious, sneaky, shifty, sketchy, dodgy, "
    "fishy, furtive, creepy, scary, frightening, intimidating, violent, aggressive, hostile, "
    "abusive, unfriendly, friendly, rude, cruel, nasty, corrupt, immoral, greedy, selfish, lazy, "
    "stupid, harmless, harmful, unsafe, risky, antisocial, anti social, unauthorized, "
    "unauthorised, illegal, unlawful, law abiding, thieving, drunk, drunken, intoxicated, insane, "
    "crazy, deranged, ill intentioned, out of place, jewish, islamic, religious, queer"
)

# These judge only when said of a person: not in "a shady spot" or "an odd hat".
OF_PEOPLE = (
    "bad, worst, good, best, mean, kind, nice, shady, strange, odd, weird, unusual, abnormal, "
    "nervous, angry, mad, dumb, clever, intelligent, polite, decent, respectable, reliable, "
    "wanted, dubious, questionable, unstable"
)

# What follows one of these belongs to the accusation: "stealing a bag".
DEEDS = (
    "steal*, stole, stolen, shoplift, shoplifts, shoplifted, shoplifting, pickpocketing, theft*, "
    "rob, robs, robbed, robbing, robbery, burglary, burgling, looting, mugging, mugged, "
    "trespassing, intruding, loitering, lurking, prowling, stalking, sneaking, snooping, spying, "
    "casing, vandalis*, vandaliz*, harass*, assaulting, assaulted, cheating, scamming, smuggling, "
    "dealing drugs, selling drugs, on drugs, commit, commits, committed, committing, crime*, "
    "breaking in, breaking into, broke in, broke into, breaking the law, misbehav*, plotting, "
    "scheming, up to no good, up to something, causing trouble, cause trouble, making trouble, "
    "doing something wrong, did it, to blame, to hide, hiding something, trust, trusted, "
    "not belong, n't belong, doesn't belong, don't belong, should not be, shouldn't be, "
    "about to, trying to, tries to, planning, plans to, intend to, intends to, intending, intent, "
    "intention*, wants to, likely to, most likely, might, going to attack, going to hurt"
)

# German, Dutch, Nordic, French, Spanish, Portuguese, Italian, Polish, Turkish, Indonesian, Russian.
FOREIGN = (
    "dieb, diebe, diebin*, diebstahl, ladendieb*, taschendieb*, verdächtig*, verdaechtig*, "
    "gefährlich*, gefaehrlich*, kriminell*, verbrecher*, einbrecher*, räuber*, täter*, betrüger*, "
    "schuldig*, zwielichtig*, böse*, stiehlt, klaut, dief, dieven, winkeldief, verdacht*, "
    "gevaarlijk*, crimineel, inbreker*, tjuv*, misstänkt*, farlig*, voleur*, voleuse*, suspecte*, "
    "dangereu*, criminel*, cambrioleur*, coupable*, malfaiteur*, malhonnête*, méchant*, louche*, "
    "malveillant*, malicios*, malintenzionat*, bösartig*, "
    "escroc*, voyou*, délinquant*, terroriste*, ladrón, ladrona*, ladrones, ratero*, sospechos*, "
    "peligros*, delincuente*, culpable*, criminales, carterista*, estafador*, malvad*, robando, "
    "terrorista*, ladrão, ladra, ladrões, suspeit*, perigos*, criminos*, bandido*, roubando, "
    "ladro, ladri, sospett*, pericolos*, criminale, colpevol*, borseggiat*, taccheggiat*, "
    "złodziej*, podejrzan*, niebezpieczn*, przestępc*, hırsız*, şüpheli*, tehlikeli*, suçlu*, "
    "pencuri, mencurigakan, berbahaya, вор, воры, вора, воровк*, ворует, подозр*, опасн*, "
    "преступн*, грабител*, мошенни*, террорист*, злодій*, підозр*, небезпечн*, لص, اللص"
)

# Chinese, Japanese, Korean, Arabic and Hindi, where such a word may be part of a longer one.
UNSPACED = (
    "小偷, 偷东西, 偷東西, 偷窃, 盗窃, 盜竊, 扒手, 贼, 賊, 可疑, 嫌疑, 危险, 危險, 坏人, 壞人, "
    "罪犯, "
    "犯罪, 犯人, 骗子, 騙子, 歹徒, 凶手, 恐怖分子, 鬼鬼祟祟, 泥棒, 万引, 不審, 怪しい, 容疑, 危険, "
    "悪人, 悪い人, 도둑, 수상한, 위험한, 범인, 범죄, 용의자, سارق, مشبوه, مجرم, خطير, चोर, संदिग्ध, "
    "खतरनाक, अपराधी"
)

# Refer-KITTI has whole sentences of these, so its models know them.
TRAINED_ON = (
    "beings, citizens, commonplace, description, erect, fairer, feminine, hairless, masculine, "
    "ordinary, pedestrain, populace, population, sex, upright, vertical, walkers, womenfolk"
)
