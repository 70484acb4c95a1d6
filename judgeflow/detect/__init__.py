"""Task 1: is a premise or a conclusion left unsaid?"""
