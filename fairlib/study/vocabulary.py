"""Words that tell a column of people from a column of jobs, places or amounts."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# In a column's name.
SERIAL = _words("id uuid guid key no nr num number index row rownames rowname rowid rownum")
NAMING = _words("name names surname forename nom nombre")
NAME_PARTS = _words("first last full given family middle maiden legal preferred display user")
WHOLE_NAMES = _words("""
    surname forename firstname lastname fullname username fname lname vorname nachname prénom prenom apellido apellidos
    caseid idno empid empno employeeid userid personid personalnummer matricule
""")
SUBJECTS = _words("""
    employee emp staff personnel payroll badge worker person applicant candidate customer client borrower student
    patient member user account spouse defendant respondent
""")
DECIDERS = _words("""
    manager mgr supervisor boss lead leader recruiter interviewer reviewer approver assessor underwriter officer agent
    mentor teacher judge
""")
PRIVATE = _words("""
    ssn nino sin bsn nric aadhaar cpf dni pesel passport iban phone telephone tel mobile fax email mail address login
""")
NATIONAL = _words("national insurance security tax ni nhs")
CLASSES = _words("""
    title job position occupation profession role department dept division team unit function grade level band rank
    city town county country state region district location site office branch store school university degree major
    industry sector agency category type class group nationality language zone area ward centre center product
""")
AMOUNTS = _words("""
    salary pay wage wages income earnings bonus compensation gross net base amount amt balance limit loan price cost
    value total revenue assets debt days hours score
""")
PERIODS = _words("date period month year quarter week payday payrun wave monat mois mes jahr")
BIRTH = _words("birth born dob yob birthdate birthday birthyear geburtsdatum geburtsjahr naissance nacimiento")

# In a column's values.
HONORIFICS = _words("mr mrs ms miss mx master sir madam herr frau m mme mlle monsieur madame sr sra srta")
JOBS = _words("""
    accountant administrator adviser advisor agent aide analyst architect assistant associate attorney auditor buyer
    cashier chef chief cleaner clerk consultant controller coordinator counsel designer developer director driver
    editor engineer executive head inspector instructor intern junior lawyer lead lecturer manager mechanic nurse
    officer operator planner president principal professor programmer receptionist recruiter representative
    researcher sales scientist secretary senior specialist supervisor teacher technician trainee vp worker writer
""")
GIVEN_NAMES = _words("""
    aaron abdul adam ahmad ahmed aisha alan alejandro alex alexander ali alice alicia amanda amina amir amit amy ana
    andrea andreas andrew angela anil ann anna anne anthony antonio arjun ashley barbara ben benjamin betty bob brandon
    brenda brian carl carlos carmen carol caroline catherine charles chen chloe chris christina christine christopher
    claire claudia cynthia daniel daniela dave david deborah debra deepak denise dennis diana diane diego dmitri donald
    donna dorothy douglas edward elena elizabeth emily emma eric erin ethan eva eve fatima fernando francesca francisco
    frank gabriel gary george giovanni giulia giuseppe greg gregory hannah hans harry hassan heather helen henry hiroshi
    hussein ian ibrahim igor imran ingrid irina isabel isabella ivan jack jacob jamal james jane janet jason javier jean
    jeff jeffrey jennifer jeremy jessica jim joan joe john jonathan jorge jose joseph josé joshua joão juan judith julia
    julie justin karen katarzyna kate katherine kathleen keith kelly kenji kenneth kevin kimberly klaus kwame kyle larry
    lars laura lauren leila liam linda lisa luca lucas lucia lucy luis lukas manuel marco margaret maria marie mario
    mark marta martin mary maría matthew maya megan mehmet mei melissa michael michelle miguel mike mohamed mohammad
    mohammed monica muhammad mustafa nancy natalia natalie nathan neha nicholas nicole nina noah olga oliver olivia omar
    pablo pamela patricia patrick paul paula pedro peter philip pierre piotr priya rachel rahul raj rajesh ravi raymond
    rebecca ricardo richard robert roberto ronald rosa ruth ryan sam samantha samuel sandra sanjay sara sarah scott sean
    sergei sharon simon sofia sophia sophie stefan stephanie stephen steve steven susan tanya teresa thomas timothy tom
    tyler valentina victor vikram walter wei william xavier yan yuki yusuf zainab zoe
""")
