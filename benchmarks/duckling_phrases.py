"""Model-written phrases for `duckling_agreement.py`. A `#` line sets the locale and dimensions.

Study differences on TUNING only. HELD_OUT measures, and stops doing so once a rule is written for it:
count "grazie mille" and "bis Ende April" as failures.
"""

TUNING = """
# en_US time
today | right now | wednesday | this wednesday | next friday | last wednesday | friday next week | in march
monday of last week | friday after next | last march | next june | march 5 | 5 march 2020 | the 5th of may
on the 5th | 3/4 | 3/4/25 | 2025-03-04 | 03/2025 | 3.4.2025 | march 2020 | in 2020 | feb 29 | monday march 16
friday the 13th | 10am | at 3 | 3:30 | 15:30 | 3 o'clock | noon | midnight | half past three | quarter to 5
ten past 3 | 3.30pm | at three thirty | 10:20:45 | 12am | tomorrow at 3 | tomorrow at 3pm | today at 9am
at 8 tonight | 8 in the morning | tomorrow evening at 8 | 3pm tomorrow | 3pm EST | around 3pm | 330pm
this morning | in the evening | tonight | last night | friday afternoon | this weekend | last weekend
this week | next year | last quarter | third quarter | this summer | last summer | winter | the past month
in 2 hours | in 5 minutes | in 2 days | in a week | in 2 years | 2 weeks ago | a year ago | 3 days from now
a week from today | in half an hour | within 2 days | after 2 days | the last two weeks | next 3 weeks
last 2 hours | last few days | 2 days after christmas | in 2 days at 3pm | from monday to friday | 3-5pm
9am-5pm | from 9:30 to 11:00 | from 9 to 5 | tomorrow from 3 to 5pm | march 20 to 25 | from jan 1 to jan 15
from january to march | between 2019 and 2020 | from 13 to 15 april | since 2020 | since last week
since monday | before friday | until 5pm | by friday | by 5pm | tomorrow after 5pm | end of the month
beginning of next week | end of the year | mid april | first monday of april | last friday of march
last day of the month | the first of next month | from 10pm to 2am | from friday for 3 days | easter
first week of april | january last year | by the end of the month | thanksgiving | last christmas
christmas 2020 | black friday | April 12th, 2027 at 4:15 pm | from tomorrow 3pm to friday 5pm
# en_US amount-of-money,time,number
$10 | 5000 | 1000 dollars | pay 100 towards my card, tomorrow | I want to pay $500 on my card on Sunday
I may go | $5 and 20 cents | 5 dollars 20 | $10-$20 | 10-20 dollars | about $10 | at least 5 euro | $5k | £5
rs 100 | US$5 | $1,000.50 | two hundred and five | 2.5 million | a dozen | minus five | .5 | good morning
what did I make in the last year? | my account ending in 4321 | send twenty five dollars to Bob on may 3
# en_US duration,ordinal
an hour | half an hour | 2 hours and 30 minutes | 2h | a fortnight | an hour and a half | about 2 days
a quarter of an hour | three quarters of an hour | 2 weeks 3 days | half a year | twenty first | the 21st
# en_GB time,distance,temperature,volume
3/4/25 | half 3 | 6 miles | 3-5 km | 80F | 20 degrees celsius | 2 litres
# en_US email,url,phone-number
write to a.b+c@ex-ample.co.uk. | bob at gmail dot com | see https://www.example.com:80/a?b=1#c now
+1 (650) 123-4567 ext 12 | 06 12 34 56 78 | +4930123456 | localhost:80/a
# de_DE time,amount-of-money
morgen früh | heute abend um 8 | nächsten freitag | diesen montag | um 15 uhr | halb vier | viertel nach 3
15.30 uhr | 15 uhr 30 | am 5. | 5.4. | am 5.4.2025 | 5. april | in 2 tagen | vor 2 wochen | am wochenende
von montag bis freitag | von 3 bis 5 uhr | ab morgen | bis freitag | letzte 3 tage | übernächste woche
weihnachten | Montag, den 16. März um 9 Uhr | 10,50 € | 1.000 Euro | zwanzig euro | vom 3. bis 5. Mai
# es_ES time,amount-of-money
esta tarde | el próximo viernes | el lunes pasado | a las 3 de la tarde | a las tres y media | el 5 de abril
a las 5 menos cuarto | 5/4/2025 | en 2 días | hace 2 semanas | la semana pasada | este fin de semana
de lunes a viernes | mañana a las 9 de la mañana | mediodía | en abril | entre 10 y 20 euros | 10 dólares
# fr_FR time,amount-of-money
demain matin | cet après-midi | vendredi prochain | lundi dernier | à 15h | 15h30 | à 3 heures et demie
le 1er avril | dans 2 jours | il y a 2 semaines | ce week-end | du lundi au vendredi | de 15h à 17h
avant vendredi | à midi | demain à 8h du soir | du 13 au 15 avril | la semaine prochaine | 1 000 euros
# pt_BR time,amount-of-money
amanhã de manhã | hoje à noite | próxima sexta | sexta passada | às 15h | às 3 da tarde | dia 5 | 5 de abril
em 2 dias | semana que vem | de segunda a sexta | meio-dia | amanhã às 14:30 | R$ 10,50 | vinte reais
# it_IT time,amount-of-money
domani mattina | stasera | venerdì prossimo | lunedì scorso | alle 15:30 | il 5 aprile | tra 2 giorni
2 settimane fa | questo fine settimana | da lunedì a venerdì | dalle 15 alle 17 | entro venerdì | 10 euro
# nl_NL time,amount-of-money
morgenochtend | vanavond | volgende week vrijdag | afgelopen maandag | om 3 uur | half vier | kwart over 3
5-4-2025 | over 2 dagen | 2 weken geleden | dit weekend | van maandag tot vrijdag | voor vrijdag | € 12,50
"""

HELD_OUT = """
# en_US time,amount-of-money,number
can you book it for next Tuesday at 4:30pm | I'd like a table for 6 on Saturday evening
move $2,350 to savings
what did I spend between January 5 and February 10 | remind me in 45 minutes | it was charged three days ago
we arrive on the 23rd of June | my flight leaves at 6:05 am on July 4th | I paid 19.99 euros yesterday
is there anything on Thursday morning | send her fifty bucks | the invoice from 11/15/2025 is wrong
I need it before the 20th | show me payments over $300 | we are four people | see you at noon tomorrow
schedule it for Dec 1 | it has been broken since yesterday | anything between 2pm and 4pm on Friday
my budget is 1500 to 2000 dollars | next month please | I ordered 12 but got 10 | call me back at 11
the last 30 days | I was born on 7 August 1985 | this Sunday | sometime next weekend | thanks, that is all
make it quarter past six | I lost my card last Thursday night | seventy five cents
early next week
# en_GB time,duration
we stay for three nights from 14/08/2026 | it takes about 20 minutes | on Monday at half past nine
the 2nd of January | I waited two and a half hours | from 10am until 1pm | a 6 month contract | in a fortnight
# en_US email,phone-number,url,ordinal
it's maria_lopez99@mail.example.org thanks | call 415-555-0132 | go to example.org/help | the third option
my number is (212) 555 0199 | +44 20 7946 0958 | Email: J.Smith@Example.com, phone 5550123456 | my 2nd card
# de_DE time,amount-of-money,number
ich möchte am Donnerstag um 14 Uhr kommen | überweise 250 Euro an Anna | wir sind fünf Personen
geht es übermorgen Nachmittag | der Termin am 17. Juli | letzten Monat | in drei Wochen | um halb neun
ich habe gestern 49,90 € bezahlt | zwischen 10 und 12 Uhr | nächste Woche Dienstag | am 24.12.2026
vor einer Stunde | dreihundertzwanzig | bis Ende April | Samstag um 19:30 | danke für die Hilfe | im Oktober
# es_ES time,amount-of-money,number
quiero reservar para el jueves a las 21:00 | somos ocho personas | envía 300 euros a Marta | pasado mañana
el 12 de octubre de 2026 | ayer por la tarde | dentro de tres semanas | el mes pasado | a las diez y cuarto
cuesta 45,50 € | el sábado por la noche | del 3 al 9 de agosto | doscientos treinta | hace una hora
la próxima semana | gracias por todo | hoy a las 5 de la tarde | el año que viene
# fr_FR time,amount-of-money,number
je voudrais venir jeudi à 14h30 | nous sommes six | envoie 75 euros à Paul | après-demain | le 14 juillet 2026
hier soir | dans trois semaines | le mois dernier | à dix heures et quart | ça coûte 12,99 € | samedi matin
entre 9h et 11h | deux cent trente | il y a une heure | merci beaucoup | le 03/09/2026 | en septembre
mardi 17 mars
# pt_BR time,amount-of-money,number
quero marcar para quinta-feira às 10h | somos sete pessoas | transferir 200 reais | depois de amanhã
15 de novembro de 2026 | ontem à noite | em três semanas | mês passado | às nove e meia | custa R$ 1.250,00
sábado de manhã | duzentos e trinta | obrigado pela ajuda | 20/07/2026 | próxima semana | hoje às 18:45
# it_IT time,amount-of-money,number
vorrei prenotare giovedì alle 20:30 | siamo quattro persone | invia 150 euro a Luca | dopodomani
il 2 giugno 2026 | ieri sera | fra tre settimane | il mese scorso | costa 9,90 € | sabato pomeriggio
duecentotrenta | grazie mille | 18/10/2026 | la prossima settimana | oggi alle 17 | un'ora fa
# nl_NL time,amount-of-money,number
ik wil donderdag om 14:00 komen | we zijn met zes personen | maak 80 euro over | overmorgen | 27 april 2026
gisteravond | over drie weken | vorige maand | om half negen | het kost 14,95 euro | zaterdag om 10 uur
tweehonderddertig | bedankt voor de hulp | volgende week | morgenmiddag | tussen 9 en 11 uur
"""


def cases(phrases):
    for line in phrases.strip().splitlines():
        if line.startswith("#"):
            _, locale, dimensions = line.split()
        elif line:
            yield from ((locale, dimensions.split(","), text) for text in line.split(" | "))
