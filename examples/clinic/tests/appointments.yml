# `rejoinder test e2e` plays these conversations, with the real actions, and checks each turn.
fixtures:
  - monday_morning:
      - mocked_datetime: 2030-03-04T09:00:00+00:00
  - has_appointment:
      - appointment: 2030-03-07T10:00
      - appointment_name: Amara Okafor

test_cases:
  - test_case: booking, one answer at a time
    fixtures: [monday_morning]
    steps:
      - user: I'd like to book an appointment
      - utter: utter_ask_when
      - user: Wednesday
      - bot: What time on Wednesday 6 March 2030?
      - user: 10am
      - utter: utter_ask_patient_name
      - user: my name is Nguyễn Văn An
      - bot: Shall I book Wednesday 6 March 2030 at 10 am for Nguyễn Văn An?
      - user: yes please
      - bot: "Booked: Wednesday 6 March 2030 at 10 am for Nguyễn Văn An."
      - slot_was_set:
          - appointment: 2030-03-06T10:00

  - test_case: changing the day and then the time
    fixtures: [monday_morning]
    steps:
      - user: can I see a doctor on Tuesday at 3?
      - utter: utter_ask_patient_name
      - user: Amara Okafor
      - bot: Shall I book Tuesday 5 March 2030 at 3 pm for Amara Okafor?
      - user: no, Thursday
      - bot: Shall I book Thursday 7 March 2030 at 3 pm for Amara Okafor?
      - user: yes, but make it 11
      - bot: Shall I book Thursday 7 March 2030 at 11 am for Amara Okafor?
      - slot_was_not_set: [appointment]
      - user: "yes"
      - bot: "Booked: Thursday 7 March 2030 at 11 am for Amara Okafor."

  - test_case: a closed day, a closed hour and a slip
    fixtures: [monday_morning]
    steps:
      - user: I need an appointment
      - user: Sunday at 10
      - bot: Sorry, the day has to be from Monday to Friday.
      - user: wendesday at 7pm
      - bot: Sorry, the time has to be from 8:30 am to 12:30 pm or from 2 pm to 5:30 pm.
      - user: half past 4 then
      - slot_was_set:
          - when: 2030-03-06T16:30

  - test_case: a question in the middle of booking
    fixtures: [monday_morning]
    steps:
      - user: book me in for Friday at 9
      - utter: utter_ask_patient_name
      - user: when are you open?
      - utter: utter_opening_hours
      - slot_was_not_set: [patient_name]
      - user: "yes"
      - utter: utter_ask_patient_name
      - user: it's Siobhán O'Brien
      - bot: Shall I book Friday 8 March 2030 at 9 am for Siobhán O'Brien?

  - test_case: giving up halfway
    fixtures: [monday_morning]
    steps:
      - user: I want to make an appointment for tomorrow at 2
      - user: actually, never mind
        assertions:
          - flow_cancelled: {flow_id: book_appointment}

  - test_case: saying no books nothing
    fixtures: [monday_morning]
    steps:
      - user: book an appointment tomorrow at 2
      - user: Li Wei
      - user: no thanks
      - utter: utter_not_booked
      - slot_was_not_set: [appointment]

  - test_case: moving
    fixtures: [monday_morning, has_appointment]
    steps:
      - user: could I move my appointment to Friday?
      - bot: What time on Friday 8 March 2030?
      - user: "2:30"
      - bot: Shall I move it from Thursday 7 March 2030 at 10 am to Friday 8 March 2030 at 2:30 pm?
      - user: yes, that's right
      - bot: "Moved: Friday 8 March 2030 at 2:30 pm for Amara Okafor."
      - user: when is my appointment?
      - bot: You have an appointment on Friday 8 March 2030 at 2:30 pm, for Amara Okafor.

  - test_case: cancelling, at the second attempt
    fixtures: [monday_morning, has_appointment]
    steps:
      - user: I need to cancel my appointment
      - bot: Shall I cancel Thursday 7 March 2030 at 10 am for Amara Okafor?
      - user: no, keep it
      - utter: utter_unchanged
      - user: please cancel my appointment after all
      - user: "yes"
      - utter: utter_cancelled
      - user: can I reschedule my appointment?
      - bot: You have no appointment at the moment.

  - test_case: questions for the documents in the middle of booking
    fixtures: [monday_morning]
    steps:
      - user: book me in for Friday at 9
      - user: where can I park?
        assertions:
          - bot_uttered: {text_matches: "car park behind the building"}
          - bot_uttered: {utter_name: utter_ask_patient_name}
      - user: do you have wifi?
        assertions:
          - bot_uttered: {utter_name: utter_no_relevant_answer_found}
      - user: Amara Okafor
        assertions:
          - bot_uttered: {utter_name: utter_ask_booking_confirmed}
